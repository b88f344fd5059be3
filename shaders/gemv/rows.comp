// Matrix times vector, a thread a row.
// Remains: neighbouring threads read addresses a whole row apart, and a matrix with few rows leaves the device idle.
// Types: f32 f64
#version 460
#include "common/types.glsl"
#include "params/gemv.h"

layout(local_size_x = GEMV_PLAIN_THREADS) in;
layout(binding = 0) readonly buffer Matrix { T matrix[]; };
layout(binding = 1) readonly buffer Factors { T factors[]; };
layout(binding = 2) buffer Product { T product[]; };
layout(push_constant) uniform Arguments { GemvRowParams p; };

void main() {
  const uint row = group_index() * GEMV_PLAIN_THREADS + gl_LocalInvocationID.x;
  if (row >= p.rows) return;

  // 1. Walk along the row.
  precise T sum = T(0);
  for (uint column = p.first; column < p.last; ++column) {
    sum = fma(matrix[row * p.columns + column], factors[column], sum);
  }

  // 2. A very long row takes several launches, each adding to the one before.
  if (p.first != 0) sum += product[row];
  product[row] = sum;
}
