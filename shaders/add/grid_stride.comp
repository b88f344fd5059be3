// Add, with a fixed grid that strides over the arrays.
// Removes: a thread for every element, and any limit on the grid. Remains: loads of one element at a time.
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
  // 1. Find this thread's first element, and the width of the grid.
  const uint first = group_index() * LADDER_THREADS + gl_LocalInvocationID.x;
  const uint stride = group_count() * LADDER_THREADS;

  // 2. Step by the whole grid, so that neighbouring threads always touch neighbouring elements.
  for (uint i = first; i < count; i += stride) sum[i] = a[i] + b[i];
}
