// The start of argsort: each key's index, as the value that travels with it.
// Removes: nothing. Remains: a write of the indices, and their read by the first pass.
// Types: u32
#version 460
#include "common/pointers.glsl"
#include "params/core.h"

layout(local_size_x = CORE_THREADS) in;
layout(push_constant) uniform Arguments {
  Pointer indices, counter;
  uint capacity;
};

void main() {
  const uint count = live_count(counter, capacity);

  // 1. Write whole vectors, for which there is room.
  for (uint i = (group_index() * CORE_THREADS + gl_LocalInvocationID.x) * 4; i < count;
       i += group_count() * CORE_TILE) {
    Vector four;
    [[unroll]] for (uint e = 0; e < 4; ++e) four[e] = i + e;
    store_vector(indices, i, four);
  }
}
