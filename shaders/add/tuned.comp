// Add, 16 bytes at a time.
// Removes: the cost of an instruction and an address for every four bytes. Remains: memory bandwidth.
// Types: u32 u64 f32 f64
#version 460
#include "common/pointers.glsl"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint VECTORS = 1;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments { Pointer a, b, sum; CountParams p; };

void main() {
  const uint ROW = THREADS * VECTOR_SIZE;
  const uint TILE = ROW * VECTORS;
  const uint64_t first = uint64_t(group_index()) * TILE;
  const uint valid = valid_in_tile(p.count, first, TILE);

  // 1. The last tile may be ragged, and goes an element at a time.
  if (valid < TILE) {
    for (uint i = gl_LocalInvocationID.x; i < valid; i += THREADS) {
      store(advance(sum, first), i, load(advance(a, first), i) + load(advance(b, first), i));
    }
    return;
  }

  // 2. Start every load before using any.
  const uint64_t mine = first + gl_LocalInvocationID.x * VECTOR_SIZE;
  Vector x[VECTORS], y[VECTORS];
  [[unroll]] for (uint v = 0; v < VECTORS; ++v) {
    x[v] = load_vector(advance(a, mine), v * ROW);
    y[v] = load_vector(advance(b, mine), v * ROW);
  }

  // 3. Add and store.
  [[unroll]] for (uint v = 0; v < VECTORS; ++v) {
    // Differs: CUDA's vectors have no arithmetic.
    x[v] += y[v];
    store_vector(advance(sum, mine), v * ROW, x[v]);
  }
}
