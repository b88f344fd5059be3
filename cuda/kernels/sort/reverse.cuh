// A stable descending sort is an ascending one of the reversed input, reversed. That way it has all the short cuts.
// Removes: passes over digits that the short cuts leave out. Remains: a read and a write of the array, at each end.
// Instances: <u32|u64>
#include "common/pointers.cuh"
#include "params/core.h"

namespace kernels::sort {

template <class T>
__global__ void reverse(const T* __restrict__ source, T* __restrict__ target, const uint* counter, uint capacity) {
  const uint count = live_count(counter, capacity);

  // 1. Stride over the tiles, with all of a tile's loads in flight at once.
  for (uint first = group_index() * CORE_TILE + threadIdx.x; first < count; first += group_count() * CORE_TILE) {
    T x[4];
#pragma unroll
    for (uint i = 0; i < 4; ++i) x[i] = source[count - 1 - min(first + i * CORE_THREADS, count - 1)];
#pragma unroll
    for (uint i = 0; i < 4; ++i) {
      if (first + i * CORE_THREADS < count) target[first + i * CORE_THREADS] = x[i];
    }
  }
}

}  // namespace kernels::sort
