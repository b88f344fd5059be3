// Reduce a tile in shared memory, with consecutive threads working on elements ever farther apart.
// Removes: divergence. Remains: bank conflicts, since a subgroup's elements crowd into ever fewer banks.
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

  // 2. The lowest threads combine pairs that lie a stride apart.
  [[unroll]] for (uint stride = 1; stride < LADDER_THREADS; stride *= 2) {
    const uint i = 2 * stride * thread;
    if (i < LADDER_THREADS) partial[i] = combine(OP, partial[i], partial[i + stride]);
    barrier();
  }

  // 3. Write the tile's total, for the next pass to reduce.
  if (thread == 0 && first < count) totals[group_index()] = partial[0];
}
