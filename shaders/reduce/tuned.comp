// Each workgroup folds a fixed share of the tiles in registers; a second launch of one workgroup folds their totals.
// Removes: nearly all shared memory and barriers. No atomics, so floats give the same bits on every run.
// Remains: memory bandwidth.
// Types: i32 u32 i64 u64 f32 f64
#version 460
#include "common/pointers.glsl"
#include "params/reduce.h"

layout(constant_id = 0) const uint OP = OP_SUM;
layout(constant_id = 1) const uint THREADS = 256;
layout(constant_id = 2) const uint VECTORS = 4;
layout(local_size_x_id = 1) in;
layout(push_constant) uniform Arguments { Pointer source, totals; ReduceParams p; };

#include "common/collectives.glsl"

const uint ROW = THREADS * VECTOR_SIZE;
const uint TILE = ROW * VECTORS;

void main() {
  const uint group = group_index();
  if (group >= p.groups) return;
  const uint whole_tiles = uint(p.count / TILE);

  // 1. Fold whole tiles, with all of a tile's loads in flight at once.
  T total = identity(OP);
  for (uint tile = group; tile < whole_tiles; tile += p.groups) {
    const Pointer from = advance(source, uint64_t(tile) * TILE + gl_LocalInvocationID.x * VECTOR_SIZE);
    Vector x[VECTORS];
    [[unroll]] for (uint v = 0; v < VECTORS; ++v) x[v] = load_vector(from, v * ROW);
    T part = identity(OP);
    [[unroll]] for (uint v = 0; v < VECTORS; ++v) part = combine(OP, part, vector_reduce(OP, x[v]));
    total = combine(OP, total, part);
  }

  // 2. The workgroup whose turn is next takes the ragged end.
  const uint64_t first = uint64_t(whole_tiles) * TILE;
  const uint valid = valid_in_tile(p.count, first, TILE);
  if (valid != 0 && group == whole_tiles % p.groups) {
    T x[VECTORS * VECTOR_SIZE];
    [[unroll]] for (uint i = 0; i < VECTORS * VECTOR_SIZE; ++i) {
      const uint index = i * THREADS + gl_LocalInvocationID.x;
      x[i] = index < valid ? load(advance(source, first), index) : identity(OP);
    }
    [[unroll]] for (uint i = 0; i < VECTORS * VECTOR_SIZE; ++i) total = combine(OP, total, x[i]);
  }

  // 3. Fold the threads.
  total = workgroup_reduce(OP, total);
  if (gl_LocalInvocationID.x == 0) store(totals, group, total);
}
