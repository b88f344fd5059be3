// Copies elements of whole words between any two addresses, as many as the host or the device says.
// Instances: <u32>
#include "common/pointers.cuh"
#include "params/core.h"

namespace kernels::core {

template <class T>
__global__ void move(const T* __restrict__ source, T* __restrict__ target, const uint* counter, MoveParams p) {
  const uint64_t words = live_count(counter, p.count) * p.words;

  // 1. Stride over the tiles, with all of a tile's loads in flight at once.
  for (uint64_t first = uint64_t(group_index()) * CORE_TILE; first < words;
       first += uint64_t(group_count()) * CORE_TILE) {
    const uint valid = valid_in_tile(words, first, CORE_TILE);
    T x[4];
#pragma unroll
    for (uint i = 0; i < 4; ++i) x[i] = (source + first)[min(i * CORE_THREADS + threadIdx.x, valid - 1)];
#pragma unroll
    for (uint i = 0; i < 4; ++i) {
      if (i * CORE_THREADS + threadIdx.x < valid) (target + first)[i * CORE_THREADS + threadIdx.x] = x[i];
    }
  }
}

}  // namespace kernels::core
