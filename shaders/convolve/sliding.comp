// Convolve with a filter of any shape. A thread makes a short column of results, and slides a window of registers down
// each column of the filter. Removes: all but one load for each CONVOLVE_WINDOW products. Remains: moving the window.
// Types: f32 f64
#version 460
#include "common/edges.glsl"
#include "common/pointers.glsl"
#include "params/convolve.h"

layout(local_size_x = CONVOLVE_THREADS) in;
layout(push_constant) uniform Arguments { Pointer weights, pixels, result; ConvolveParams p; };

T fetch(uint shifted_row, uint column) {
  const uint row = source_of(shifted_row, p.filter_rows / 2, p.rows, p.boundary);
  return row == NOWHERE || column == NOWHERE ? T(0) : load(advance(pixels, uint64_t(row) * p.columns), column);
}

void main() {
  const uint i = group_index() * CONVOLVE_THREADS + gl_LocalInvocationID.x;
  if (i / p.columns >= (p.rows + CONVOLVE_WINDOW - 1) / CONVOLVE_WINDOW) return;
  const uint top = i / p.columns * CONVOLVE_WINDOW;
  const uint left = i % p.columns;

  T sums[CONVOLVE_WINDOW], window[CONVOLVE_WINDOW];
  [[unroll]] for (uint r = 0; r < CONVOLVE_WINDOW; ++r) sums[r] = T(0);
  for (uint fx = 0; fx < p.filter_columns; ++fx) {
    // 1. Fill the window but for one pixel.
    const uint column = source_of(left + fx, p.filter_columns / 2, p.columns, p.boundary);
    [[unroll]] for (uint r = 1; r < CONVOLVE_WINDOW; ++r) window[r] = fetch(top + r - 1, column);

    // 2. For each weight, slide by a pixel and add to every sum.
    for (uint fy = 0; fy < p.filter_rows; ++fy) {
      [[unroll]] for (uint r = 1; r < CONVOLVE_WINDOW; ++r) window[r - 1] = window[r];
      window[CONVOLVE_WINDOW - 1] = fetch(top + fy + CONVOLVE_WINDOW - 1, column);
      const T weight = load(weights, fy * p.filter_columns + fx);
      [[unroll]] for (uint r = 0; r < CONVOLVE_WINDOW; ++r) sums[r] += weight * window[r];
    }
  }

  // 3. Store what lies in the image.
  [[unroll]] for (uint r = 0; r < CONVOLVE_WINDOW; ++r) {
    if (top + r < p.rows) store(advance(result, uint64_t(top + r) * p.columns), left, sums[r]);
  }
}
