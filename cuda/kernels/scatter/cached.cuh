// Integer scatter through a small cache of sums in shared memory. A slot belongs to the first index that asks for it,
// which a frequent index is likely to be; the others go to global memory. With COUNTING, every value is 1 and indices
// out of range are left out: a histogram with too many bins to privatise. With MAY_GROUP, a radix pass may have
// left the indices and their values in a better order.
// Removes: the queue at a repeated index. Remains: a global atomic for each rare one.
// Instances: <u32|u64, 1|2, 0, 0>
// Instances: <u32|u64, 1, 0, 1>
// Instances: <u32, 1|2, 1, 0>
#include "common/indices.cuh"
#include "params/sort.h"

namespace kernels::scatter {

constexpr uint FREE = ~0u;

template <class T>
__device__ void deposit(uint index, T x, T* result, uint* owners, uint* lows, uint* highs) {
  const uint slot = (index ^ index >> SCATTER_SLOT_BITS ^ index >> 2 * SCATTER_SLOT_BITS) % SCATTER_SLOTS;
  uint owner = static_cast<volatile uint*>(owners)[slot];
  if (owner == FREE) owner = atomicCAS(&owners[slot], FREE, index);
  if (owner != FREE && owner != index) {
    atomic_add(&result[index], x);
    return;
  }
  const uint before = atomicAdd(&lows[slot], uint(x));
  if (sizeof(T) == 8) atomicAdd(&highs[slot], uint((uint64_t(x) + before) >> 32));
}

template <class T, uint INDEX_WORDS, uint COUNTING, uint MAY_GROUP>
__global__ void __launch_bounds__(SCATTER_THREADS)
    cached(const T* __restrict__ given_values, const uint* __restrict__ given_indices,
           const T* __restrict__ grouped_values, const uint* __restrict__ grouped_indices,
           const uint* __restrict__ state, T* __restrict__ result, uint* __restrict__ refused, const uint* counter,
           uint striders, IndexedParams planned) {
  const IndexedParams p = with_live_count(counter, planned);
  __shared__ uint owners[SCATTER_SLOTS];
  __shared__ uint lows[SCATTER_SLOTS];  // 64-bit atomics in shared memory are optional, so a sum is two words
  __shared__ uint highs[SCATTER_SLOTS];
  constexpr uint TILE = SCATTER_THREADS * SCATTER_ITEMS;
  const uint thread = threadIdx.x;

  const bool grouped = MAY_GROUP != 0 && state[STATE_PASSES] != 0;
  const T* values = grouped ? grouped_values : given_values;
  const uint* indices = grouped ? grouped_indices : given_indices;

  // Grouped indices must be taken in order, or L2 would not hold the part of the result that is in use. So a workgroup
  // then takes a few tiles in a row. Otherwise fewer workgroups stride over them all, and keep their caches for longer.
  const uint64_t begin = uint64_t(group_index()) * (grouped ? SCATTER_RUN * TILE : TILE);
  const uint64_t stride = uint64_t(grouped ? 1 : striders) * TILE;
  const uint64_t leap = grouped ? uint64_t(group_count() - 1) * SCATTER_RUN * TILE : 0;  // to its next run
  if (begin >= p.count || (!grouped && group_index() >= striders)) return;

  // 1. Empty the cache.
  for (uint slot = thread; slot < SCATTER_SLOTS; slot += SCATTER_THREADS) {
    owners[slot] = FREE;
    lows[slot] = 0;
    highs[slot] = 0;
  }
  __syncthreads();

  // 2. Deposit tile after tile, starting every load before using any.
  bool stray = false;
  for (uint64_t first = begin; first < p.count;
       first += stride + ((first + TILE) % (SCATTER_RUN * TILE) == 0 ? leap : 0)) {
    uint64_t picks[SCATTER_ITEMS];
    T x[SCATTER_ITEMS];
#pragma unroll
    for (uint item = 0; item < SCATTER_ITEMS; ++item) {
      const uint64_t i = min(first + item * SCATTER_THREADS + thread, p.count - 1);
      picks[item] = load_index<INDEX_WORDS>(indices, i);
      x[item] = COUNTING != 0 ? T(1) : values[i];
    }
#pragma unroll
    for (uint item = 0; item < SCATTER_ITEMS; ++item) {
      stray = stray || picks[item] >= p.limit;
      const bool valid = first + item * SCATTER_THREADS + thread < p.count;
      if (valid && picks[item] < p.limit) deposit(uint(picks[item]), x[item], result, owners, lows, highs);
    }
  }
  if (COUNTING == 0 && stray) atomicOr(refused, 1);
  __syncthreads();

  // 3. Publish the cached sums.
  for (uint slot = thread; slot < SCATTER_SLOTS; slot += SCATTER_THREADS) {
    if (owners[slot] != FREE) atomic_add(&result[owners[slot]], T(join(lows[slot], highs[slot])));
  }
}

}  // namespace kernels::scatter
