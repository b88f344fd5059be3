// Sorts a few thousand keys in one launch: a key's place is the number of keys that come before it.
// Removes: a dozen launches, which cost more than all the comparisons. Remains: the latency of one.
// Instances: <u32|u64, RANK_THREADS>
#include "common/subgroup.cuh"
#include "sort/passes.cuh"

namespace kernels::sort {

template <class T, uint THREADS>
__global__ void __launch_bounds__(THREADS)
    rank_all(const T* __restrict__ given, T* __restrict__ sorted, const uint* __restrict__ given_values,
             uint* __restrict__ sorted_values, const uint* counter, RankParams planned) {
  const RankParams p = with_live_count(counter, planned);
  constexpr uint BATCH = 4;

  __shared__ uint ranks[RANK_KEYS];

  const auto order_of = [&](T key) -> T { return (sort_order(p.floats != 0, key) ^ T(p.flip)) & T(p.kept); };

  const uint thread = threadIdx.x;
  const uint first = group_index() * RANK_KEYS;
  if (first >= p.count) return;

  // 1. Every thread holds all of the workgroup's own keys.
  T own[RANK_KEYS];
  uint counts[RANK_KEYS];
#pragma unroll
  for (uint k = 0; k < RANK_KEYS; ++k) {
    own[k] = order_of(given[min(first + k, p.count - 1)]);
    counts[k] = 0;
  }
  const T mine = order_of(given[min(first + thread, p.count - 1)]);
  if (thread < RANK_KEYS) ranks[thread] = 0;
  __syncthreads();

  // 2. Compare them with a share of all the keys. Past the end come the greatest keys, which precede nothing.
  // Keys before the workgroup's own win ties, so they count as one less. The least would wrap, and is counted apart.
  uint least = 0;
  for (uint start = thread; start < p.count; start += BATCH * THREADS) {
    T others[BATCH];
#pragma unroll
    for (uint b = 0; b < BATCH; ++b) others[b] = given[min(start + b * THREADS, p.count - 1)];
#pragma unroll
    for (uint b = 0; b < BATCH; ++b) {
      const uint index = start + b * THREADS;
      const T other = index < p.count ? order_of(others[b]) : ~T(0);
      least += uint(index < first && other == 0);
      const T rival = other - T(index < first);
#pragma unroll
      for (uint k = 0; k < RANK_KEYS; ++k) counts[k] += uint(rival < own[k]);
    }
  }

  // 3. Sum the shares, with the ties among the own keys, and move each key and its value.
#pragma unroll
  for (uint k = 0; k < RANK_KEYS; ++k) {
    const uint count = subgroup_sum(counts[k] + least + uint(thread < k && own[k] == mine));
    if (lane_index() == 0) atomicAdd(&ranks[k], count);
  }
  __syncthreads();
  if (thread >= RANK_KEYS || first + thread >= p.count) return;
  sorted[ranks[thread]] = given[first + thread];
  for (uint word = 0; word < p.value_words; ++word) {
    const uint value = given_values[(first + thread) * p.value_words + word];
    sorted_values[ranks[thread] * p.value_words + word] = value;
  }
}

}  // namespace kernels::sort
