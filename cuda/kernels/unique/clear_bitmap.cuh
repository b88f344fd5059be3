// Zeroes as much of the bitmap as the keys' span needs, which only the device knows.
// Removes: clearing room that is never used. Remains: memory bandwidth.
// Instances: <u32, UNIQUE_THREADS>
#include "common/pointers.cuh"
#include "params/unique.h"

namespace kernels::unique {

template <class T, uint THREADS>
__global__ void __launch_bounds__(THREADS) clear_bitmap(const uint* __restrict__ state, T* __restrict__ bitmap) {
  const uint span = state[STATE_SPAN];
  const uint words = span == 0 || state[STATE_PASSES] == ALREADY_MARKED ? 0 : 1u << (span - 5);

  // 1. Stride over the words in use.
  Vector<T> zeros;
#pragma unroll
  for (uint e = 0; e < VECTOR_SIZE<T>; ++e) zeros[e] = 0;
  const uint stride = group_count() * THREADS * VECTOR_SIZE<T>;
  for (uint i = (group_index() * THREADS + threadIdx.x) * VECTOR_SIZE<T>; i < words; i += stride) {
    store_vector(bitmap, i, zeros);
  }
}

}  // namespace kernels::unique
