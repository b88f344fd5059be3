// Neighbouring threads read FIELDS fields of neighbouring items. The strides alone decide the layout: a plain array, an
// array of structs (fields next to each other) or a struct of arrays (items next to each other).
// Instances: <u32, 1|8>
#include "common/types.cuh"
#include "params/lessons.h"

namespace kernels::lessons {

template <class T, uint FIELDS>
__global__ void strided_read(const T* __restrict__ words, T* __restrict__ sums, StridedParams p) {
  constexpr uint ITEMS = STRIDED_WORDS / FIELDS;
  const uint first = group_index() * ITEMS * LESSON_THREADS + threadIdx.x;

  // 1. Each load is one request of the whole subgroup.
  T sum = 0;
#pragma unroll
  for (uint i = 0; i < ITEMS; ++i) {
    const uint item = first + i * LESSON_THREADS;
#pragma unroll
    for (uint f = 0; f < FIELDS; ++f) sum += words[p.offset + item * p.stride + f * p.field_stride];
  }

  // 2. Write a sum that the host can check.
  sums[group_index() * LESSON_THREADS + threadIdx.x] = sum;
}

}  // namespace kernels::lessons
