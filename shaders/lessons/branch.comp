// A branch with equal work on either side. Only the choice of which threads go which way changes.
// Types: u32
#version 460
#include "common/types.glsl"
#include "params/lessons.h"

layout(local_size_x = LESSON_THREADS) in;
layout(binding = 0) writeonly buffer Results { T results[]; };
layout(push_constant) uniform Arguments { BranchParams p; };

void main() {
  const uint thread = gl_LocalInvocationID.x;
  T x = thread + 1;

  // 1. Runs of `p.run` threads take the two sides in turn.
  if (thread / p.run % 2 == 0) {
    for (uint r = 0; r < p.rounds; ++r) x = (x ^ x >> 15) * BRANCH_LEFT;
  } else {
    for (uint r = 0; r < p.rounds; ++r) x = (x ^ x >> 13) * BRANCH_RIGHT;
  }

  // 2. The sides meet again.
  results[group_index() * LESSON_THREADS + thread] = x;
}
