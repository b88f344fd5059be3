// Convolve with a filter of any shape. A thread makes a short column of results, and slides a window of registers down
// each column of the filter. Removes: all but one load for each CONVOLVE_WINDOW products. Remains: moving the window.
// Instances: <f32|f64>
#include "common/edges.cuh"
#include "common/types.cuh"
#include "params/convolve.h"

namespace kernels::convolve {

template <class T>
__device__ T fetch(uint shifted_row, uint column, const T* pixels, const ConvolveParams& p) {
  const uint row = source_of(shifted_row, p.filter_rows / 2, p.rows, p.boundary);
  return row == NOWHERE || column == NOWHERE ? T(0) : pixels[uint64_t(row) * p.columns + column];
}

template <class T>
__global__ void sliding(const T* __restrict__ weights, const T* __restrict__ pixels, T* __restrict__ result,
                        ConvolveParams p) {
  const uint i = group_index() * CONVOLVE_THREADS + threadIdx.x;
  if (i / p.columns >= (p.rows + CONVOLVE_WINDOW - 1) / CONVOLVE_WINDOW) return;
  const uint top = i / p.columns * CONVOLVE_WINDOW;
  const uint left = i % p.columns;

  T sums[CONVOLVE_WINDOW], window[CONVOLVE_WINDOW];
#pragma unroll
  for (uint r = 0; r < CONVOLVE_WINDOW; ++r) sums[r] = T(0);
  for (uint fx = 0; fx < p.filter_columns; ++fx) {
    // 1. Fill the window but for one pixel.
    const uint column = source_of(left + fx, p.filter_columns / 2, p.columns, p.boundary);
#pragma unroll
    for (uint r = 1; r < CONVOLVE_WINDOW; ++r) window[r] = fetch(top + r - 1, column, pixels, p);

    // 2. For each weight, slide by a pixel and add to every sum.
    for (uint fy = 0; fy < p.filter_rows; ++fy) {
#pragma unroll
      for (uint r = 1; r < CONVOLVE_WINDOW; ++r) window[r - 1] = window[r];
      window[CONVOLVE_WINDOW - 1] = fetch(top + fy + CONVOLVE_WINDOW - 1, column, pixels, p);
      const T weight = weights[fy * p.filter_columns + fx];
#pragma unroll
      for (uint r = 0; r < CONVOLVE_WINDOW; ++r) sums[r] += weight * window[r];
    }
  }

  // 3. Store what lies in the image.
#pragma unroll
  for (uint r = 0; r < CONVOLVE_WINDOW; ++r) {
    if (top + r < p.rows) result[uint64_t(top + r) * p.columns + left] = sums[r];
  }
}

}  // namespace kernels::convolve
