// One level of a reduction tree in global memory: each pass halves the array.
// Removes: the serial loop. Remains: a pass for every level, each through global memory.
// Types: i32 u32 i64 u64 f32 f64
#version 460
#include "common/operators.glsl"
#include "params/ladders.h"

layout(constant_id = 0) const uint OP = OP_SUM;
layout(local_size_x = LADDER_THREADS) in;
layout(binding = 0) readonly buffer Source { T source[]; };
layout(binding = 1) writeonly buffer Totals { T totals[]; };
layout(push_constant) uniform Arguments { uint count; };

void main() {
  // 1. Find this thread's element of the lower half.
  const uint i = group_index() * LADDER_THREADS + gl_LocalInvocationID.x;
  const uint middle = (count + 1) / 2;
  if (i >= middle) return;

  // 2. Fold its partner in the upper half onto it. An odd count leaves one element without a partner.
  totals[i] = i + middle < count ? combine(OP, source[i], source[i + middle]) : source[i];
}
