// Each workgroup takes a ticket as it starts, which records the order in which they really ran.
// Types: u32
#version 460
#include "common/types.glsl"
#include "params/lessons.h"

layout(local_size_x = LESSON_THREADS) in;
layout(binding = 0) buffer Counter { T next_ticket; };
layout(binding = 1) writeonly buffer Tickets { T tickets[]; };

void main() {
  // 1. One thread speaks for the workgroup.
  if (gl_LocalInvocationID.x == 0) tickets[group_index()] = atomicAdd(next_ticket, 1u);
}
