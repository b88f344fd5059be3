// Flags the first of each run of equal keys.
// Types: i32 u32 i64 u64 f32 f64
#version 460
#include "fragment/texels.glsl"
#include "common/keys.glsl"

layout(binding = 0) uniform usampler2D sorted;
layout(push_constant) uniform Arguments { uint count; };

void main() {
  // 1. Find this pixel's key.
  const uint i = pixel_index();
  if (i >= count) discard;

  // 2. Compare it with the one before.
  pixel = uvec4(i == 0 || ordered(fetch(sorted, i)) != ordered(fetch(sorted, i - 1)));
}
