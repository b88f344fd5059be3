// A thread for each element of the product. Neighbouring threads take neighbouring rows.
// Removes: the two outer loops. Remains: each thread of a subgroup reads another sector of the left matrix.
// Instances: <f32|f64>
#include "common/types.cuh"
#include "params/matmul.h"

namespace kernels::matmul {

template <class T>
__global__ void naive(const T* left, const T* right, T* product, MatmulParams p) {
  // 1. Find this thread's element.
  const uint i = group_index() * MATMUL_THREADS + threadIdx.x;
  const uint row = i % p.rows, column = i / p.rows;
  if (i >= p.rows * p.columns) return;

  // 2. Multiply a row of the left matrix by a column of the right one.
  T sum = 0;
  for (uint k = 0; k < p.depth; ++k) sum = fma(left[row * p.left_pitch + k], right[k * p.right_pitch + column], sum);
  product[row * p.columns + column] = sum;
}

}  // namespace kernels::matmul
