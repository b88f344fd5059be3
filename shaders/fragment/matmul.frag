// A matrix product as the earliest GPGPU programs made it: each pixel walks a row of one texture and a column of the
// other. Neighbouring pixels share nothing but the texture cache.
// Types: f32 f64
#version 460
#include "fragment/texels.glsl"
#include "params/matmul.h"

layout(binding = 0) uniform usampler2D left;
layout(binding = 1) uniform usampler2D right;
layout(push_constant) uniform Arguments { MatmulParams p; };

void main() {
  // 1. Find this pixel's element.
  const uint row = pixel_index() / p.columns, column = pixel_index() % p.columns;
  if (row >= p.rows) discard;

  // 2. Multiply a row of the left matrix by a column of the right one.
  T sum = 0;
  for (uint k = 0; k < p.depth; ++k)
    sum = fma(fetch(left, row * p.depth + k), fetch(right, k * p.columns + column), sum);
  pixel = to_texel(sum);
}
