// The start of argsort: each key's index, as the value that travels with it.
// Removes: nothing. Remains: a write of the indices, and their read by the first pass.
// Instances: <u32>
#include "common/pointers.cuh"
#include "params/core.h"

namespace kernels::sort {

template <class T>
__global__ void number_keys(T* __restrict__ indices, const uint* counter, uint capacity) {
  const uint count = live_count(counter, capacity);

  // 1. Write whole vectors, for which there is room.
  for (uint i = (group_index() * CORE_THREADS + threadIdx.x) * 4; i < count; i += group_count() * CORE_TILE) {
    Vector<T> four;
#pragma unroll
    for (uint e = 0; e < 4; ++e) four[e] = i + e;
    store_vector(indices, i, four);
  }
}

}  // namespace kernels::sort
