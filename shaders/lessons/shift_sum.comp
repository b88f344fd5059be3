// Each thread adds the value of the thread `shift` further on, through shared memory.
// Without BARRIER it is wrong on purpose, but stays in bounds and ends.
// Types: u32
#version 460
#include "common/types.glsl"
#include "params/lessons.h"

layout(constant_id = 0) const uint BARRIER = 1;
layout(local_size_x = LESSON_THREADS) in;
layout(binding = 0) readonly buffer Values { T values[]; };
layout(binding = 1) writeonly buffer Sums { T sums[]; };
layout(push_constant) uniform Arguments { ShiftParams p; };

shared T tile[LESSON_THREADS];

void main() {
  const uint thread = gl_LocalInvocationID.x;
  const uint i = group_index() * LESSON_THREADS + thread;

  // 1. Clear the tile, so that a read that comes too early finds 0, not what an earlier workgroup left.
  tile[thread] = 0;
  barrier();

  // 2. Share this thread's value.
  const T x = values[i];
  tile[thread] = x;
  if (BARRIER != 0) barrier();

  // 3. Add another thread's.
  sums[i] = x + tile[(thread + p.shift) % LESSON_THREADS];
}
