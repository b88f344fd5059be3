// Add, with a thread for each element.
// Removes: the loop. Remains: a thread is started, and retired, for the sake of one addition.
// Types: u32 u64 f32 f64
#version 460
#include "common/types.glsl"
#include "params/ladders.h"

layout(local_size_x = LADDER_THREADS) in;
layout(binding = 0) readonly buffer A { T a[]; };
layout(binding = 1) readonly buffer B { T b[]; };
layout(binding = 2) writeonly buffer Sum { T sum[]; };
layout(push_constant) uniform Arguments { uint count; };

void main() {
  // 1. Find this thread's element.
  const uint i = group_index() * LADDER_THREADS + gl_LocalInvocationID.x;

  // 2. Add, unless the last workgroup reaches past the end.
  if (i < count) sum[i] = a[i] + b[i];
}
