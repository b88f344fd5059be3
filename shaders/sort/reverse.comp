// A stable descending sort is an ascending one of the reversed input, reversed. That way it has all the short cuts.
// Removes: passes over digits that the short cuts leave out. Remains: a read and a write of the array, at each end.
// Types: u32 u64
#version 460
#include "common/pointers.glsl"
#include "params/core.h"

layout(local_size_x = CORE_THREADS) in;
layout(push_constant) uniform Arguments {
  Pointer source, target, counter;
  uint capacity;
};

void main() {
  const uint count = live_count(counter, capacity);

  // 1. Stride over the tiles, with all of a tile's loads in flight at once.
  for (uint first = group_index() * CORE_TILE + gl_LocalInvocationID.x; first < count;
       first += group_count() * CORE_TILE) {
    T x[4];
    [[unroll]] for (uint i = 0; i < 4; ++i) x[i] =
        load_early(source, count - 1 - min(first + i * CORE_THREADS, count - 1));
    [[unroll]] for (uint i = 0; i < 4; ++i) {
      if (first + i * CORE_THREADS < count) store(target, first + i * CORE_THREADS, x[i]);
    }
  }
}
