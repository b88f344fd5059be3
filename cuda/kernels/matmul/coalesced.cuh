// Neighbouring threads take neighbouring columns, so they share a word of the left matrix and a line of the right one.
// Removes: scattered loads. Remains: two loads from global memory for each multiplication.
// Instances: <f32|f64>
#include "common/types.cuh"
#include "params/matmul.h"

namespace kernels::matmul {

template <class T>
__global__ void coalesced(const T* left, const T* right, T* product, MatmulParams p) {
  // 1. Find this thread's element.
  const uint i = group_index() * MATMUL_THREADS + threadIdx.x;
  const uint row = i / p.columns, column = i % p.columns;
  if (i >= p.rows * p.columns) return;

  // 2. Multiply a row of the left matrix by a column of the right one.
  T sum = 0;
  for (uint k = 0; k < p.depth; ++k) sum = fma(left[row * p.left_pitch + k], right[k * p.right_pitch + column], sum);
  product[row * p.columns + column] = sum;
}

}  // namespace kernels::matmul
