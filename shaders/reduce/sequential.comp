// Reduce a tile in shared memory, with consecutive threads working on consecutive elements.
// Removes: bank conflicts. Remains: a barrier, and a trip through shared memory, for every level.
// Types: i32 u32 i64 u64 f32 f64
#version 460
#include "common/operators.glsl"
#include "params/ladders.h"

layout(constant_id = 0) const uint OP = OP_SUM;
layout(local_size_x = LADDER_THREADS) in;
layout(binding = 0) readonly buffer Source { T source[]; };
layout(binding = 1) writeonly buffer Totals { T totals[]; };
layout(push_constant) uniform Arguments { uint count; };
shared T partial[LADDER_THREADS];

void main() {
  const uint thread = gl_LocalInvocationID.x;
  const uint first = group_index() * LADDER_THREADS;

  // 1. Load an element a thread, and pad the last tile with the identity.
  partial[thread] = first + thread < count ? source[first + thread] : identity(OP);
  barrier();

  // 2. Fold the upper half onto the lower, until one element is left.
  [[unroll]] for (uint stride = LADDER_THREADS / 2; stride > 0; stride /= 2) {
    if (thread < stride) partial[thread] = combine(OP, partial[thread], partial[thread + stride]);
    barrier();
  }

  // 3. Write the tile's total, for the next pass to reduce.
  if (thread == 0 && first < count) totals[group_index()] = partial[0];
}
