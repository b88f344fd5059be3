// Convolve, a thread a pixel, with the filter in uniform memory, which serves one weight to a whole subgroup at once.
// Remains: a load and two boundary tests for every weight.
// Types: f32 f64
#version 460
#include "common/edges.glsl"
#include "common/types.glsl"
#include "params/convolve.h"

layout(local_size_x = CONVOLVE_THREADS) in;
layout(binding = 0) readonly buffer Image { T pixels[]; };
// Differs: a uniform block pads each element of an array to 16 bytes, so the weights are declared as vectors.
layout(binding = 1) uniform Filter { Vector weights[CONVOLVE_UNIFORM_BYTES / 16]; };
layout(binding = 2) writeonly buffer Result { T result[]; };
layout(push_constant) uniform Arguments { ConvolveParams p; };

void main() {
  const uint i = group_index() * CONVOLVE_THREADS + gl_LocalInvocationID.x;
  if (i >= p.rows * p.columns) return;

  // 1. Weigh every pixel under the filter.
  T sum = T(0);
  for (uint fy = 0; fy < p.filter_rows; ++fy) {
    const uint row = source_of(i / p.columns + fy, p.filter_rows / 2, p.rows, p.boundary);
    for (uint fx = 0; fx < p.filter_columns; ++fx) {
      const uint column = source_of(i % p.columns + fx, p.filter_columns / 2, p.columns, p.boundary);
      const T pixel = row == NOWHERE || column == NOWHERE ? T(0) : pixels[row * p.columns + column];
      const uint tap = fy * p.filter_columns + fx;
      // Differs: a uniform block packs numbers only in vectors.
      sum += weights[tap / VECTOR_SIZE][tap % VECTOR_SIZE] * pixel;
    }
  }
  result[i] = sum;
}
