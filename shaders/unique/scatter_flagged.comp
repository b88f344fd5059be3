// Packs the flagged keys together. The exclusive scan of the flags has given each its place.
// Removes: a counter that all threads would share. Remains: three arrays are read to write one.
// Types: u32 u64
#version 460
#include "common/types.glsl"
#include "params/ladders.h"

layout(local_size_x = LADDER_THREADS) in;
layout(binding = 0) readonly buffer Sorted { T sorted[]; };
layout(binding = 1) readonly buffer Flags { uint flags[]; };
layout(binding = 2) readonly buffer Places { uint places[]; };
layout(binding = 3) writeonly buffer Values { T values[]; };
layout(binding = 4) writeonly buffer Kept { uint kept[]; };
layout(push_constant) uniform Arguments { uint count; };

void main() {
  // 1. Find this thread's key.
  const uint i = group_index() * LADDER_THREADS + gl_LocalInvocationID.x;
  if (i >= count) return;

  // 2. Move it if it is flagged. The last thread knows how many are.
  if (flags[i] != 0) values[places[i]] = sorted[i];
  if (i == count - 1) kept[0] = places[i] + flags[i];
}
