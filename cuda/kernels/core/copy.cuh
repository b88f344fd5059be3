// Copies words. Its speed is the ceiling that other kernels are measured against.
// Instances: <u32>
#include "common/pointers.cuh"
#include "params/core.h"

namespace kernels::core {

template <class T>
__global__ void copy(const T* __restrict__ source, T* __restrict__ target, CountParams p) {
  const uint64_t first = uint64_t(group_index()) * CORE_TILE + threadIdx.x * 4;
  const uint valid = valid_in_tile(p.count, first, 4);

  // 1. Move a vector, or the words that are left.
  if (valid == 4) {
    store_vector(target + first, 0, load_vector(source + first, 0));
  } else {
    for (uint i = 0; i < valid; ++i) target[first + i] = source[first + i];
  }
}

}  // namespace kernels::core
