// Float scatter, first step: turns indices into 32-bit sort keys. One that is out of range becomes the limit itself.
// Types: u32
#version 460
#include "common/indices.glsl"

layout(local_size_x = INDEXED_THREADS) in;
layout(push_constant) uniform Arguments { Pointer indices, keys, refused; IndexedParams p; };

void main() {
  const uint i = group_index() * INDEXED_THREADS + gl_LocalInvocationID.x;
  if (i >= p.count) return;

  // 1. Narrow the index, and report one that is out of range.
  const uint64_t index = load_index(indices, i);
  if (index >= p.limit) atomicOr(Words(refused).at[0], 1);
  store(keys, i, T(min(index, p.limit)));
}
