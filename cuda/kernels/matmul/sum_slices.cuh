// A product with few tiles cannot fill the GPU, so its depth is cut into slices. This adds up their products, in order.
// Removes: idle multiprocessors. Remains: a write and a read of each slice's product.
// Instances: <f32|f64>
#include "common/operators.cuh"
#include "common/pointers.cuh"
#include "params/matmul.h"

namespace kernels::matmul {

template <class T>
__global__ void sum_slices(const T* __restrict__ parts, T* __restrict__ product, SliceParams p) {
  const uint64_t i = uint64_t(group_index()) * MATMUL_THREADS + threadIdx.x;
  if (i >= p.count) return;

  // 1. Add the slices, with a few loads in flight.
  T sum = 0;
  for (uint first = 0; first < p.slices; first += 4) {
    T x[4];
#pragma unroll
    for (uint s = 0; s < 4; ++s) x[s] = (parts + (min(first + s, p.slices - 1) * p.count + i))[0];
#pragma unroll
    for (uint s = 0; s < 4; ++s) sum = plus(sum, first + s < p.slices ? x[s] : T(0));
  }
  (product + i)[0] = sum;
}

}  // namespace kernels::matmul
