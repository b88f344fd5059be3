// One level of a reduction tree. Fragments share no memory, so every level is a pass into a texture half as large.
// Types: i32 u32 i64 u64 f32 f64
#version 460
#include "fragment/texels.glsl"
#include "common/operators.glsl"

layout(constant_id = 1) const uint OP = OP_SUM;
layout(binding = 0) uniform usampler2D source;
layout(push_constant) uniform Arguments { uint count; };

void main() {
  // 1. Find this pixel's element of the lower half.
  const uint i = pixel_index();
  const uint middle = (count + 1) / 2;
  if (i >= middle) discard;

  // 2. Fold its partner in the upper half onto it. An odd count leaves one element without a partner.
  pixel = to_texel(i + middle < count ? combine(OP, fetch(source, i), fetch(source, i + middle)) : fetch(source, i));
}
