// Convolve, a thread a pixel, with the filter in uniform memory, which serves one weight to a whole subgroup at once.
// Remains: a load and two boundary tests for every weight.
// Instances: <f32|f64>
// Uniform: weights
#include "common/edges.cuh"
#include "common/types.cuh"
#include "params/convolve.h"

namespace kernels::convolve {

// Differs: constant memory is a variable of the module, not an argument. The executor copies the filter into it.
template <class T>
__constant__ T weights[CONVOLVE_UNIFORM_BYTES / sizeof(T)];

template <class T>
__global__ void direct(const T* pixels, T* result, ConvolveParams p) {
  const uint i = group_index() * CONVOLVE_THREADS + threadIdx.x;
  if (i >= p.rows * p.columns) return;

  // 1. Weigh every pixel under the filter.
  T sum = T(0);
  for (uint fy = 0; fy < p.filter_rows; ++fy) {
    const uint row = source_of(i / p.columns + fy, p.filter_rows / 2, p.rows, p.boundary);
    for (uint fx = 0; fx < p.filter_columns; ++fx) {
      const uint column = source_of(i % p.columns + fx, p.filter_columns / 2, p.columns, p.boundary);
      const T pixel = row == NOWHERE || column == NOWHERE ? T(0) : pixels[row * p.columns + column];
      const uint tap = fy * p.filter_columns + fx;
      sum += weights<T>[tap] * pixel;
    }
  }
  result[i] = sum;
}

}  // namespace kernels::convolve
