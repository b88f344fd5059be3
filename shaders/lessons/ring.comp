// Writes a ring: each word holds the index of the word `step` further on. With no step, each holds its own.
// Types: u32
#version 460
#include "common/types.glsl"
#include "params/lessons.h"

layout(local_size_x = LESSON_THREADS) in;
layout(binding = 0) writeonly buffer Ring { T words[]; };
layout(push_constant) uniform Arguments { RingParams p; };

void main() {
  const uint i = group_index() * LESSON_THREADS + gl_LocalInvocationID.x;

  // 1. Name the next word.
  if (i < p.count) words[i] = (i + p.step) & (p.count - 1);
}
