// Float scatter, after the sort: sums each run of equal keys within a tile. The run that reaches the end of a tile may
// go on in the next, so it is carried to another launch, over one pair for each tile, until one tile is left.
// Removes: atomics, so the sums are pairwise and the same on every run. Remains: the sort.
// Instances: <f32|f64>
#include "common/pointers.cuh"
#include "params/indexed.h"

namespace kernels::scatter {

template <class T>
__global__ void segments(const uint* __restrict__ keys, const T* __restrict__ values, T* __restrict__ result,
                         uint* __restrict__ carried_keys, T* __restrict__ carried_values, const uint* counter,
                         uint level, IndexedParams p) {
  __shared__ uint tile_keys[INDEXED_THREADS];
  __shared__ T sums[INDEXED_THREADS];
  const auto sum_tile = [&](uint tile, uint count) {
    const uint thread = threadIdx.x;
    const uint i = tile * INDEXED_THREADS + thread;
    const bool valid = i < count;

    // 1. Load a tile.
    const uint key = valid ? keys[i] : ~0u;
    T sum = valid ? values[i] : T(0);
    tile_keys[thread] = key;

    // 2. Scan within runs. The keys are sorted, so all between two equal ones are equal too.
    for (uint stride = 1; stride < INDEXED_THREADS; stride *= 2) {
      sums[thread] = sum;
      __syncthreads();
      if (thread >= stride && tile_keys[thread - stride] == key) sum += sums[thread - stride];
      __syncthreads();
    }

    // 3. The last of each run carries its sum on, or adds it to the result: in one launch, only one does so for a key.
    if (!valid) return;
    const bool ends_tile = thread == INDEXED_THREADS - 1 || i == count - 1;
    if (ends_tile && count > INDEXED_THREADS) {
      carried_keys[tile] = key;
      carried_values[tile] = sum;
    } else if ((ends_tile || tile_keys[thread + 1] != key) && key < p.limit) {
      sum += result[key];
      result[key] = sum;
    }
  };

  // `p.count` is that of the first launch, whose level is 0. Nothing is carried on from a single tile.
  uint count = uint(live_count(counter, p.count));
  for (uint below = 0; below < level; ++below) count = count > INDEXED_THREADS ? (count - 1) / INDEXED_THREADS + 1 : 0;
  for (uint tile = group_index(); tile * INDEXED_THREADS < count; tile += group_count()) {
    sum_tile(tile, count);
    __syncthreads();
  }
}

}  // namespace kernels::scatter
