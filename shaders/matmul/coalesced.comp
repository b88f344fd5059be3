// Neighbouring threads take neighbouring columns, so they share a word of the left matrix and a line of the right one.
// Removes: scattered loads. Remains: two loads from global memory for each multiplication.
// Types: f32 f64
#version 460
#include "common/types.glsl"
#include "params/matmul.h"

layout(local_size_x = MATMUL_THREADS) in;
layout(binding = 0) readonly buffer Left { T left[]; };
layout(binding = 1) readonly buffer Right { T right[]; };
layout(binding = 2) writeonly buffer Product { T product[]; };
layout(push_constant) uniform Arguments { MatmulParams p; };

void main() {
  // 1. Find this thread's element.
  const uint i = group_index() * MATMUL_THREADS + gl_LocalInvocationID.x;
  const uint row = i / p.columns, column = i % p.columns;
  if (i >= p.rows * p.columns) return;

  // 2. Multiply a row of the left matrix by a column of the right one.
  T sum = 0;
  for (uint k = 0; k < p.depth; ++k) sum = fma(left[row * p.left_pitch + k], right[k * p.right_pitch + column], sum);
  product[row * p.columns + column] = sum;
}
