// Flags the first of each run of equal keys. Sorting has put equal keys side by side.
// Removes: comparing every key with every other. Remains: the flags take a trip through memory.
// Types: i32 u32 i64 u64 f32 f64
#version 460
#include "common/keys.glsl"
#include "params/ladders.h"

layout(local_size_x = LADDER_THREADS) in;
layout(binding = 0) readonly buffer Sorted { T sorted[]; };
layout(binding = 1) writeonly buffer Flags { uint flags[]; };
layout(push_constant) uniform Arguments { uint count; };

void main() {
  // 1. Find this thread's key.
  const uint i = group_index() * LADDER_THREADS + gl_LocalInvocationID.x;
  if (i >= count) return;

  // 2. Compare it with the one before, in sort order: there the two zeros are equal, and so are all NaNs.
  flags[i] = uint(i == 0 || ordered(sorted[i]) != ordered(sorted[i - 1]));
}
