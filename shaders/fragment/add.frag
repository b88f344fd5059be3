// Add, with a pixel for each element.
// Types: u32 u64 f32 f64
#version 460
#include "fragment/texels.glsl"

layout(binding = 0) uniform usampler2D a;
layout(binding = 1) uniform usampler2D b;
layout(push_constant) uniform Arguments { uint count; };

void main() {
  // 1. Find this pixel's element. The last row may reach past the end.
  const uint i = pixel_index();
  if (i >= count) discard;

  // 2. Add.
  pixel = to_texel(fetch(a, i) + fetch(b, i));
}
