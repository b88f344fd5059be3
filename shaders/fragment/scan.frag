// One level of Hillis and Steele's scan, over the whole array. The stride doubles from pass to pass.
// Types: i32 u32 i64 u64 f32 f64
#version 460
#include "fragment/texels.glsl"
#include "common/operators.glsl"

layout(constant_id = 1) const uint OP = OP_SUM;
layout(binding = 0) uniform usampler2D source;
layout(push_constant) uniform Arguments { uint count; uint stride; uint shift; };

// The first pass of an exclusive scan reads its source moved up a place.
T element(uint i) { return i >= shift ? fetch(source, i - shift) : identity(OP); }

void main() {
  // 1. Find this pixel's element.
  const uint i = pixel_index();
  if (i >= count) discard;

  // 2. Take in the element a stride before it.
  pixel = to_texel(i >= stride ? combine(OP, element(i - stride), element(i)) : element(i));
}
