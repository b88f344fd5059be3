// Copies words. Its speed is the ceiling that other kernels are measured against.
// Types: u32
#version 460
#include "common/pointers.glsl"
#include "params/core.h"

layout(local_size_x = CORE_THREADS) in;
layout(push_constant) uniform Arguments { Pointer source, target; CountParams p; };

void main() {
  const uint64_t first = uint64_t(group_index()) * CORE_TILE + gl_LocalInvocationID.x * 4;
  const uint valid = valid_in_tile(p.count, first, 4);

  // 1. Move a vector, or the words that are left.
  if (valid == 4) {
    store_vector(advance(target, first), 0, load_vector(advance(source, first), 0));
  } else {
    for (uint i = 0; i < valid; ++i) store(advance(target, first), i, load(advance(source, first), i));
  }
}
