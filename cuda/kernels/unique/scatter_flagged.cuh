// Packs the flagged keys together. The exclusive scan of the flags has given each its place.
// Removes: a counter that all threads would share. Remains: three arrays are read to write one.
// Instances: <u32|u64>
#include "common/types.cuh"
#include "params/ladders.h"

namespace kernels::unique {

template <class T>
__global__ void scatter_flagged(const T* sorted, const uint* flags, const uint* places, T* values, uint* kept,
                                uint count) {
  // 1. Find this thread's key.
  const uint i = group_index() * LADDER_THREADS + threadIdx.x;
  if (i >= count) return;

  // 2. Move it if it is flagged. The last thread knows how many are.
  if (flags[i] != 0) values[places[i]] = sorted[i];
  if (i == count - 1) kept[0] = places[i] + flags[i];
}

}  // namespace kernels::unique
