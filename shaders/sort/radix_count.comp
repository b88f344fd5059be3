// The first part of a radix pass: how often each digit occurs in each tile.
// Removes: comparisons. Remains: the keys are read once to count them, and again to move them.
// Types: i32 u32 i64 u64 f32 f64
#version 460
#include "common/keys.glsl"
#include "params/ladders.h"

layout(local_size_x = LADDER_THREADS) in;
layout(binding = 0) readonly buffer Keys { T keys[]; };
layout(binding = 1) writeonly buffer Counts { uint counts[]; };
layout(push_constant) uniform Arguments { uint count; uint shift; };
shared uint seen[LADDER_DIGITS];

void main() {
  const uint thread = gl_LocalInvocationID.x, i = group_index() * LADDER_THREADS + thread;
  const uint tiles = (count + LADDER_THREADS - 1) / LADDER_THREADS;

  // 1. Count the tile's digits in shared memory.
  if (thread < LADDER_DIGITS) seen[thread] = 0;
  barrier();
  if (i < count) atomicAdd(seen[uint(ordered(keys[i]) >> shift) % LADDER_DIGITS], 1);
  barrier();

  // 2. Write them digit by digit, so that an exclusive scan gives the place of each tile's first key with each digit.
  if (thread < LADDER_DIGITS && group_index() < tiles) counts[thread * tiles + group_index()] = seen[thread];
}
