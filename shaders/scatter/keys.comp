// Float scatter, first step: turns indices into 32-bit sort keys. One that is out of range becomes the limit itself.
// Types: u32
#version 460
#include "common/indices.glsl"

layout(local_size_x = INDEXED_THREADS) in;
layout(push_constant) uniform Arguments {
  Pointer indices, keys, refused, counter;
  IndexedParams planned;
};
HAS_LIVE_COUNT(IndexedParams);
IndexedParams p = with_live_count(counter, planned);

void main() {
  // 1. Narrow each index, and report one that is out of range.
  for (uint i = group_index() * INDEXED_THREADS + gl_LocalInvocationID.x; i < p.count;
       i += group_count() * INDEXED_THREADS) {
    const uint64_t index = load_index(indices, i);
    if (index >= p.limit) atomicOr(Words(refused).at[0], 1);
    store(keys, i, T(min(index, p.limit)));
  }
}
