// Sorts a few thousand keys in one launch: a key's place is the number of keys that come before it.
// DRAWN, it sorts a random sample of a larger array instead, and the values are the keys' origins.
// Removes: a dozen launches, which cost more than all the comparisons. Remains: the latency of one.
// Instances: <u32|u64, RANK_THREADS, 0|1>
#include "common/subgroup.cuh"
#include "sort/passes.cuh"

namespace kernels::sort {

template <class T, uint THREADS, uint DRAWN>
__global__ void __launch_bounds__(THREADS)
    rank_all(const T* __restrict__ given, T* __restrict__ sorted, const uint* __restrict__ given_values,
             uint* __restrict__ sorted_values, const uint* counter, SmallSortParams planned) {
  const SmallSortParams p = with_live_count(counter, planned);
  constexpr uint BATCH = 4;

  __shared__ uint ranks[RANK_KEYS];

  const auto order_of = [&](T key) -> T { return (sort_order(p.floats != 0, key) ^ T(p.flip)) & T(p.kept); };

  // Each draw comes from its own equal share of the array, so their origins ascend too.
  const auto origin_of = [&](uint index) -> uint {
    const uint product = (index + p.seed) * uint(GOLDEN_RATIO);
    const uint chance = (product ^ product >> 15) * uint(GOLDEN_RATIO);
    const uint bits = 31 - __clz(p.draws);
    return DRAWN != 0 ? high_product(index << (32 - bits) | chance >> bits, p.count) : index;
  };

  const uint thread = threadIdx.x;
  const uint count = DRAWN != 0 ? p.draws : p.count;
  const uint first = group_index() * RANK_KEYS;
  if (first >= count || p.count == 0) return;

  // 1. Every thread holds all of the workgroup's own keys.
  T own[RANK_KEYS];
  uint counts[RANK_KEYS];
#pragma unroll
  for (uint k = 0; k < RANK_KEYS; ++k) {
    own[k] = order_of(given[origin_of(min(first + k, count - 1))]);
    counts[k] = 0;
  }
  const T mine = order_of(given[origin_of(min(first + thread, count - 1))]);
  if (thread < RANK_KEYS) ranks[thread] = 0;
  __syncthreads();

  // 2. Compare them with a share of all the keys. Past the end come the greatest keys, which precede nothing.
  // Keys before the workgroup's own win ties, so they count as one less. The least would wrap, and is counted apart.
  uint least = 0;
  for (uint start = thread; start < count; start += BATCH * THREADS) {
    T others[BATCH];
#pragma unroll
    for (uint b = 0; b < BATCH; ++b) others[b] = given[origin_of(min(start + b * THREADS, count - 1))];
#pragma unroll
    for (uint b = 0; b < BATCH; ++b) {
      const uint index = start + b * THREADS;
      const T other = index < count ? order_of(others[b]) : ~T(0);
      least += uint(index < first && other == 0);
      const T rival = other - T(index < first);
#pragma unroll
      for (uint k = 0; k < RANK_KEYS; ++k) counts[k] += uint(rival < own[k]);
    }
  }

  // 3. Sum the shares, with the ties among the own keys, and move each key and its value.
#pragma unroll
  for (uint k = 0; k < RANK_KEYS; ++k) {
    const uint sum = subgroup_sum(counts[k] + least + uint(thread < k && own[k] == mine));
    if (lane_index() == 0) atomicAdd(&ranks[k], sum);
  }
  __syncthreads();
  if (thread >= RANK_KEYS || first + thread >= count) return;
  sorted[ranks[thread]] = given[origin_of(first + thread)];
  if (DRAWN != 0) sorted_values[ranks[thread]] = origin_of(first + thread);
  for (uint word = 0; DRAWN == 0 && word < p.value_words; ++word) {
    const uint value = given_values[(first + thread) * p.value_words + word];
    sorted_values[ranks[thread] * p.value_words + word] = value;
  }
}

}  // namespace kernels::sort
