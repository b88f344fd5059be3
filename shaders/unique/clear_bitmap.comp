// Zeroes as much of the bitmap as the keys' span needs, which only the device knows.
// Removes: clearing room that is never used. Remains: memory bandwidth.
// Types: u32
#version 460
#include "common/pointers.glsl"
#include "params/unique.h"

layout(constant_id = 0) const uint THREADS = 256;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments { Pointer state, bitmap; };

void main() {
  const uint span = load_word(state, STATE_SPAN);
  const uint words = span == 0 || load_word(state, STATE_PASSES) == ALREADY_MARKED ? 0 : 1u << (span - 5);

  // 1. Stride over the words in use.
  Vector zeros;
  [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) zeros[e] = 0;
  const uint stride = group_count() * THREADS * VECTOR_SIZE;
  for (uint i = (group_index() * THREADS + gl_LocalInvocationID.x) * VECTOR_SIZE; i < words; i += stride) {
    store_vector(bitmap, i, zeros);
  }
}
