// Copies elements of whole words between any two addresses, as many as the host or the device says.
// Types: u32
#version 460
#include "common/pointers.glsl"
#include "params/core.h"

layout(local_size_x = CORE_THREADS) in;
layout(push_constant) uniform Arguments {
  Pointer source, target, counter;
  MoveParams p;
};

void main() {
  const uint64_t words = live_count(counter, p.count) * p.words;

  // 1. Stride over the tiles, with all of a tile's loads in flight at once.
  for (uint64_t first = uint64_t(group_index()) * CORE_TILE; first < words;
       first += uint64_t(group_count()) * CORE_TILE) {
    const uint valid = valid_in_tile(words, first, CORE_TILE);
    T x[4];
    [[unroll]] for (uint i = 0; i < 4; ++i) x[i] =
        load_early(advance(source, first), min(i * CORE_THREADS + gl_LocalInvocationID.x, valid - 1));
    [[unroll]] for (uint i = 0; i < 4; ++i) {
      if (i * CORE_THREADS + gl_LocalInvocationID.x < valid)
        store(advance(target, first), i * CORE_THREADS + gl_LocalInvocationID.x, x[i]);
    }
  }
}
