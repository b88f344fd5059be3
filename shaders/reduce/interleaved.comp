// Reduce a tile in shared memory, with the working threads interleaved among idle ones.
// Removes: seven of every eight passes through global memory. Remains: divergence, since idle lanes fill the subgroups.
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

  // 2. Every second thread combines a pair, then every fourth, and so on.
  [[unroll]] for (uint stride = 1; stride < LADDER_THREADS; stride *= 2) {
    if (thread % (2 * stride) == 0) partial[thread] = combine(OP, partial[thread], partial[thread + stride]);
    barrier();
  }

  // 3. Write the tile's total, for the next pass to reduce.
  if (thread == 0 && first < count) totals[group_index()] = partial[0];
}
