// Many threads add 1 to a few counters.
// Without ATOMIC it is wrong on purpose, but stays in bounds and ends.
// Types: u32
#version 460
#include "common/types.glsl"
#include "params/lessons.h"

layout(constant_id = 0) const uint ATOMIC = 1;
layout(local_size_x = LESSON_THREADS) in;
layout(binding = 0) buffer Counters { T counters[]; };
layout(push_constant) uniform Arguments { CounterParams p; };

void main() {
  const uint i = group_index() * LESSON_THREADS + gl_LocalInvocationID.x;
  if (i >= p.count) return;

  // 1. Read, add and write: as one indivisible step, or as three.
  if (ATOMIC != 0) {
    atomicAdd(counters[i % p.counters], 1u);
  } else {
    counters[i % p.counters] += 1;
  }
}
