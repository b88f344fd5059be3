// Matrix times vector, a thread a row.
// Remains: neighbouring threads read addresses a whole row apart, and a matrix with few rows leaves the device idle.
// Instances: <f32|f64>
#include "common/types.cuh"
#include "params/gemv.h"

namespace kernels::gemv {

template <class T>
__global__ void rows(const T* matrix, const T* factors, T* product, GemvRowParams p) {
  const uint row = group_index() * GEMV_PLAIN_THREADS + threadIdx.x;
  if (row >= p.rows) return;

  // 1. Walk along the row.
  T sum = T(0);
  for (uint column = p.first; column < p.last; ++column) {
    sum = fma(matrix[row * p.columns + column], factors[column], sum);
  }

  // 2. A very long row takes several launches, each adding to the one before.
  if (p.first != 0) sum += product[row];
  product[row] = sum;
}

}  // namespace kernels::gemv
