// Sets every word to one value.
// Instances: <u32>
#include "common/pointers.cuh"
#include "params/core.h"

namespace kernels::core {

template <class T>
__global__ void fill(T* __restrict__ target, FillParams p) {
  const uint64_t first = uint64_t(group_index()) * CORE_TILE + threadIdx.x * 4;
  const uint valid = valid_in_tile(p.count, first, 4);

  // 1. Write a vector, or the words that are left.
  if (valid == 4) {
    store_vector(target + first, 0, {p.word, p.word, p.word, p.word});
  } else {
    for (uint i = 0; i < valid; ++i) target[first + i] = p.word;
  }
}

}  // namespace kernels::core
