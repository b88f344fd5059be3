// Sets every word to one value.
// Types: u32
#version 460
#include "common/pointers.glsl"
#include "params/core.h"

layout(local_size_x = CORE_THREADS) in;
layout(push_constant) uniform Arguments { Pointer target; FillParams p; };

void main() {
  const uint64_t first = uint64_t(group_index()) * CORE_TILE + gl_LocalInvocationID.x * 4;
  const uint valid = valid_in_tile(p.count, first, 4);

  // 1. Write a vector, or the words that are left.
  if (valid == 4) {
    // Differs: one number fills a GLSL vector.
    store_vector(advance(target, first), 0, Vector(p.word));
  } else {
    for (uint i = 0; i < valid; ++i) store(advance(target, first), i, p.word);
  }
}
