// Scan a tile in shared memory after Hillis and Steele: every element takes in the one 1, 2, 4, ... places before it.
// Removes: the serial loop. Remains: n log n operations, where a serial scan needs n.
// Types: i32 u32 i64 u64 f32 f64
#version 460
#include "common/operators.glsl"
#include "params/ladders.h"

layout(constant_id = 0) const uint OP = OP_SUM;
layout(local_size_x = LADDER_THREADS) in;
layout(binding = 0) readonly buffer Source { T source[]; };
layout(binding = 1) writeonly buffer Prefix { T prefix[]; };
layout(binding = 2) writeonly buffer Totals { T totals[]; };
layout(push_constant) uniform Arguments { uint count; uint exclusive; };
shared T partial[LADDER_THREADS];

void main() {
  const uint thread = gl_LocalInvocationID.x;
  const uint first = group_index() * LADDER_THREADS;

  // 1. Load an element a thread, and pad the last tile with the identity.
  T mine = first + thread < count ? source[first + thread] : identity(OP);
  partial[thread] = mine;
  barrier();

  // 2. Double the span that each element covers. All threads read before any writes.
  for (uint stride = 1; stride < LADDER_THREADS; stride *= 2) {
    if (thread >= stride) mine = combine(OP, partial[thread - stride], mine);
    barrier();
    partial[thread] = mine;
    barrier();
  }

  // 3. Write the tile's total and its prefixes. An exclusive scan is the inclusive one moved up a place.
  if (thread == 0 && first < count) totals[group_index()] = partial[LADDER_THREADS - 1];
  if (exclusive != 0) mine = thread > 0 ? partial[thread - 1] : identity(OP);
  if (first + thread < count) prefix[first + thread] = mine;
}
