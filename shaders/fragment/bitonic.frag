// One level of a bitonic sorting network. Who meets whom never depends on the keys, so nothing is scattered.
// Every pair is put in ascending order, so the keys missing up to a power of two act as infinities that never move.
// Types: i32 u32 i64 u64 f32 f64
#version 460
#include "fragment/texels.glsl"
#include "common/keys.glsl"

layout(binding = 0) uniform usampler2D source;
layout(push_constant) uniform Arguments { uint count; uint mask; };

void main() {
  // 1. Find this pixel's key and its partner. A key without one meets itself.
  const uint i = pixel_index();
  if (i >= count) discard;
  const uint partner = (i ^ mask) < count ? i ^ mask : i;
  const uvec4 mine = fetch_texel(source, i), theirs = fetch_texel(source, partner);

  // 2. Both pixels make the same comparison, and each keeps its own side of it.
  const Bits own = ordered(from_texel(mine)), other = ordered(from_texel(theirs));
  const bool swap = i < partner ? other < own : own < other;
  pixel = swap ? theirs : mine;
}
