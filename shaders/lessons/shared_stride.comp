// The 32 threads of a warp read shared memory `stride` words apart. With a stride of 0 they all read one word.
// Types: u32
#version 460
#include "common/types.glsl"
#include "params/lessons.h"

layout(local_size_x = LESSON_THREADS) in;
layout(binding = 0) writeonly buffer Results { T results[]; };
layout(push_constant) uniform Arguments { BankParams p; };

shared T tile[BANK_TILE];

void main() {
  const uint thread = gl_LocalInvocationID.x;

  // 1. Each word names the next one in its own bank, so the pattern of banks never changes.
  for (uint i = thread; i < BANK_TILE; i += LESSON_THREADS) tile[i] = (i + WARP) % BANK_TILE;
  barrier();

  // 2. Read, over and over.
  T at = thread % WARP * p.stride;
  for (uint r = 0; r < p.rounds; ++r) at = tile[at];
  results[group_index() * LESSON_THREADS + thread] = at;
}
