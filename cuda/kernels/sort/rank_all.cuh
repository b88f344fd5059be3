// Sorts a few thousand keys in one launch: a key's place is the number of keys that come before it.
// DRAWN, it sorts a random sample of a larger array instead, and the values are the keys' origins.
// Removes: a dozen launches, which cost more than all the comparisons. Remains: the latency of one.
// Instances: <u32|u64, RANK_SMALL_THREADS|RANK_THREADS, 0|1>
#include "common/subgroup.cuh"
#include "sort/passes.cuh"

namespace kernels::sort {

template <class T, uint THREADS, uint DRAWN>
__global__ void __launch_bounds__(THREADS)
    rank_all(const T* __restrict__ given, T* __restrict__ sorted, const uint* __restrict__ given_values,
             uint* __restrict__ sorted_values, const uint* counter, SmallSortParams planned) {
  const SmallSortParams p = with_live_count(counter, planned);
  constexpr uint BATCH = 4;
  constexpr uint STAGE = THREADS * VECTOR_SIZE<T>;

  __shared__ Vector<T> rivals[THREADS];
  __shared__ uint ranks[THREADS + 1];  // the last is common to all

  const auto order_of = [&](T key) -> T { return (sort_order(p.floats != 0, key) ^ T(p.flip)) & T(p.kept); };

  // Each draw comes from its own equal share of the array, so their origins ascend too.
  const auto origin_of = [&](uint index) -> uint {
    if (DRAWN == 0) return min(index, p.count - 1);
    const uint product = (index + p.seed) * uint(GOLDEN_RATIO);
    const uint chance = (product ^ product >> 15) * uint(GOLDEN_RATIO);
    const uint share = ~0u / p.draws;
    return high_product(min(index, p.draws - 1) * share + high_product(chance, share), p.count);
  };

  const uint thread = threadIdx.x;
  const uint count = DRAWN != 0 ? p.draws : p.count;
  const uint ranked = is_counted(counter) ? min(count / group_count() + 1, p.ranked) : p.ranked;
  const uint first = group_index() * ranked;
  if (first >= count || p.count == 0) return;

  // 1. A thread has one of the workgroup's own keys, and a share of all the keys to compare it with.
  const uint own = thread % ranked;
  const uint shares = THREADS / ranked;
  const uint share = thread / ranked < shares ? thread / ranked : THREADS;
  const uint origin = origin_of(first + own);
  const T key = given[origin];
  T neighbour = given[origin_of(first + min(share, own))];
  Vector<T> ahead;
#pragma unroll
  for (uint e = 0; e < VECTOR_SIZE<T>; ++e) ahead[e] = given[origin_of(thread * VECTOR_SIZE<T> + e)];
  ranks[thread] = 0;
  if (thread == 0) ranks[THREADS] = 0;

  uint rank = 0;
  uint least = 0;
  for (uint start = 0; start < count; start += STAGE) {
    // 2. Stage some of them. Past the end come the greatest keys, which precede nothing.
    // Keys before the workgroup's own win ties, so they count as one less. The least would wrap, and is counted apart.
    Vector<T> staged;
#pragma unroll
    for (uint e = 0; e < VECTOR_SIZE<T>; ++e) {
      const uint index = start + thread * VECTOR_SIZE<T> + e;
      const T other = index < count ? order_of(ahead[e]) : ~T(0);
      least += uint(index < first && other == 0);
      staged[e] = other - T(index < first);
      if (start + STAGE < count) ahead[e] = given[origin_of(index + STAGE)];
    }
    rivals[thread] = staged;
    __syncthreads();

    // 3. Compare.
    const T order = order_of(key);
    const uint vectors = (min(count - start, STAGE) + VECTOR_SIZE<T> - 1) / VECTOR_SIZE<T>;
#pragma unroll 1
    for (uint v = share * BATCH; v < vectors; v += shares * BATCH) {
#pragma unroll
      for (uint b = 0; b < BATCH; ++b) {
        const Vector<T> some = rivals[v + b];
#pragma unroll
        for (uint e = 0; e < VECTOR_SIZE<T>; ++e) rank += uint(some[e] < order);
      }
    }
    __syncthreads();
  }

  // 4. Sum the shares, with the ties among the own keys, and move each key and its value.
  for (uint other = share; other < own; other += shares) {
    rank += uint(order_of(neighbour) == order_of(key));
    if (other + shares < own) neighbour = given[origin_of(first + other + shares)];
  }
  atomicAdd(&ranks[own], rank);
  least = subgroup_sum(least);
  if (lane_index() == 0) atomicAdd(&ranks[THREADS], least);
  __syncthreads();
  if (thread >= ranked || first + thread >= count) return;
  const uint place = ranks[thread] + ranks[THREADS];
  sorted[place] = key;
  if (DRAWN != 0) sorted_values[place] = origin;
  for (uint word = 0; DRAWN == 0 && word < p.value_words; ++word) {
    sorted_values[place * p.value_words + word] = given_values[origin * p.value_words + word];
  }
}

}  // namespace kernels::sort
