// Gather, four indices at a time: they arrive in 16-byte loads, their values are fetched together, and leave in 16-byte
// stores. Removes: waiting for one value at a time. Remains: memory serves a whole sector for each scattered value.
// Types: u32 u64
#version 460
#include "common/indices.glsl"

layout(constant_id = 1) const uint THREADS = 256;
layout(constant_id = 2) const uint VECTORS = 1;
layout(local_size_x_id = 1) in;
layout(push_constant) uniform Arguments {
  Pointer values, indices, result, refused, counter;
  IndexedParams planned;
};
HAS_LIVE_COUNT(IndexedParams);

T fetch(uint64_t index, inout bool stray, uint64_t limit) {
  stray = stray || index >= limit;
  return index < limit ? load(advance(values, index), 0) : T(0);
}

void main() {
  const IndexedParams p = with_live_count(counter, planned);
  const uint ROW = THREADS * 4;
  const uint TILE = ROW * VECTORS;
  bool stray = false;

  for (uint64_t first = uint64_t(group_index()) * TILE; first < p.count; first += uint64_t(group_count()) * TILE) {
    const uint valid = valid_in_tile(p.count, first, TILE);
    if (valid < TILE) {
      // 1. The last tile may be ragged, and goes an element at a time.
      for (uint i = gl_LocalInvocationID.x; i < valid; i += THREADS) {
        store(advance(result, first), i, fetch(load_index(indices, first + i), stray, p.limit));
      }
    } else {
      // 2. Load every index, then every value, before using any.
      const uint64_t mine = first + gl_LocalInvocationID.x * 4;
      u64vec4 picks[VECTORS];
      T x[VECTORS * 4];
      [[unroll]] for (uint v = 0; v < VECTORS; ++v) picks[v] = load_indices(indices, mine + v * ROW);
      [[unroll]] for (uint i = 0; i < VECTORS * 4; ++i) x[i] = fetch(picks[i / 4][i % 4], stray, p.limit);

      // 3. Store whole vectors.
      [[unroll]] for (uint i = 0; i < VECTORS * 4; i += VECTOR_SIZE) {
        Vector packed;
        [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) packed[e] = x[i + e];
        store_vector(advance(result, mine), i / 4 * ROW + i % 4, packed);
      }
    }
  }

  // 4. Report an index that is out of range.
  if (stray) atomicOr(Words(refused).at[0], 1);
}
