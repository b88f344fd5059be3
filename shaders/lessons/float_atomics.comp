// Many threads add floats to a few totals. None is lost, but they arrive in any order.
// Types: f32
#version 460
#include "common/types.glsl"
#include "params/lessons.h"

layout(local_size_x = LESSON_THREADS) in;
layout(binding = 0) readonly buffer Values { T values[]; };
layout(binding = 1) buffer Totals { Bits totals[]; };
layout(push_constant) uniform Arguments { CounterParams p; };

void main() {
  const uint i = group_index() * LESSON_THREADS + gl_LocalInvocationID.x;
  if (i >= p.count) return;

  // 1. Add atomically.
  // Differs: core Vulkan has no float atomics, so the shader swaps in the new bits if the old ones are still there.
  Bits expected, found = 0;
  do {
    expected = found;
    found = atomicCompSwap(totals[i % p.counters], expected, to_bits(from_bits(expected) + values[i]));
  } while (found != expected);
}
