// Gather, a thread an index.
// Remains: each thread waits for one load, and then for a second that depends on it.
// Types: u32 u64
#version 460
#include "common/indices.glsl"

layout(local_size_x = INDEXED_THREADS) in;
layout(binding = 0) readonly buffer Values { T values[]; };
layout(binding = 1) readonly buffer Indices { uint indices[]; };
layout(binding = 2) writeonly buffer Result { T result[]; };
layout(binding = 3) buffer Refused { uint refused[]; };
layout(push_constant) uniform Arguments { IndexedParams p; };

void main() {
  const uint i = group_index() * INDEXED_THREADS + gl_LocalInvocationID.x;
  if (i >= p.count) return;

  // 1. Read the index, and report one that is out of range.
  const uint64_t index = INDEX_WORDS == 1 ? indices[i] : join(indices[2 * i], indices[2 * i + 1]);
  if (index >= p.limit) atomicOr(refused[0], 1);

  // 2. Fetch its value.
  result[i] = index < p.limit ? values[uint(index)] : T(0);
}
