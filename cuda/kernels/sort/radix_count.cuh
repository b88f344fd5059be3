// The first part of a radix pass: how often each digit occurs in each tile.
// Removes: comparisons. Remains: the keys are read once to count them, and again to move them.
// Instances: <i32|u32|i64|u64|f32|f64>
#include "common/keys.cuh"
#include "params/ladders.h"

namespace kernels::sort {

template <class T>
__global__ void radix_count(const T* keys, uint* counts, uint count, uint shift) {
  __shared__ uint seen[LADDER_DIGITS];
  const uint thread = threadIdx.x, i = group_index() * LADDER_THREADS + thread;
  const uint tiles = (count + LADDER_THREADS - 1) / LADDER_THREADS;

  // 1. Count the tile's digits in shared memory.
  if (thread < LADDER_DIGITS) seen[thread] = 0;
  __syncthreads();
  if (i < count) atomicAdd(&seen[uint(ordered(keys[i]) >> shift) % LADDER_DIGITS], 1);
  __syncthreads();

  // 2. Write them digit by digit, so that an exclusive scan gives the place of each tile's first key with each digit.
  if (thread < LADDER_DIGITS && group_index() < tiles) counts[thread * tiles + group_index()] = seen[thread];
}

}  // namespace kernels::sort
