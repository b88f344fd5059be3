// Matrix times vector. A team of 1 to THREADS lanes reads ROWS rows side by side, so one load of the vector serves them
// all. Long rows are cut into chunks, each with a workgroup and a partial sum of its own.
// Removes: scattered reads, and idle threads on tall or wide shapes. Remains: memory bandwidth.
// Types: f32 f64
#version 460
#include "common/pointers.glsl"
#include "common/subgroup.glsl"
#include "params/gemv.h"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint ROWS = 4;
layout(constant_id = 2) const uint VECTORS = 2;
layout(constant_id = 3) const uint ALIGNED = 1;  // every row starts at a multiple of 16 bytes
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments { Pointer matrix, factors, partials, ones; GemvParams p; };

const uint SUBGROUPS = THREADS / SUBGROUP_WIDTH;
shared T parts[ROWS * SUBGROUPS];

// Differs: the built-in `dot` may add its terms in any order.
T dot_product(Vector a, Vector b) {
  precise T sum = a[0] * b[0];
  [[unroll]] for (uint e = 1; e < VECTOR_SIZE; ++e) sum = fma(a[e], b[e], sum);
  return sum;
}

// A lane's share of the `lanes * VECTOR_SIZE` elements from `at` on. If `ragged`, those from `width` on are zero.
Vector fetch(Pointer row, uint at, uint lane, uint lanes, uint width, bool ragged) {
  Vector x = Vector(0);
  if (ALIGNED != 0) {
    if (!ragged || at + lane * VECTOR_SIZE < width) x = load_vector(row, at + lane * VECTOR_SIZE);
  } else {
    [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) {
      if (!ragged || at + e * lanes + lane < width) x[e] = load(row, at + e * lanes + lane);
    }
  }
  return x;
}

void accumulate(inout T sums[ROWS], Pointer rows[ROWS], Pointer chunk, uint at, uint lane, uint lanes, uint width,
                bool ragged) {
  Vector x[VECTORS], m[VECTORS * ROWS];
  [[unroll]] for (uint v = 0; v < VECTORS; ++v) {
    const uint column = at + v * lanes * VECTOR_SIZE;
    x[v] = fetch(chunk, column, lane, lanes, width, ragged);
    [[unroll]] for (uint r = 0; r < ROWS; ++r) m[v * ROWS + r] = fetch(rows[r], column, lane, lanes, width, ragged);
  }
  [[unroll]] for (uint v = 0; v < VECTORS; ++v) {
    [[unroll]] for (uint r = 0; r < ROWS; ++r) sums[r] = combine(OP_SUM, sums[r], dot_product(m[v * ROWS + r], x[v]));
  }
}

void main() {
  const uint thread = thread_index();
  const uint lane = thread & (p.lanes - 1);
  const uint teams = THREADS / p.lanes;
  const uint chunk_index = group_index() % p.chunks;
  const uint64_t first_row = uint64_t(group_index() / p.chunks) * teams * ROWS + thread / p.lanes;
  const uint64_t first_column = uint64_t(chunk_index) * p.chunk;
  const uint width = valid_in_tile(p.columns, first_column, p.chunk);

  // 1. Find the rows. Those past the end repeat the last, and are not stored.
  Pointer rows[ROWS];
  T sums[ROWS];
  [[unroll]] for (uint r = 0; r < ROWS; ++r) {
    rows[r] = advance(matrix, min(first_row + r * teams, p.rows - 1) * p.columns + first_column);
    sums[r] = T(0);
  }

  // 2. Walk along the chunk; only the last stretch checks its bounds.
  const Pointer chunk = advance(factors, first_column);
  const uint stretch = p.lanes * VECTOR_SIZE * VECTORS;
  uint at = 0;
  for (; at + stretch <= width; at += stretch) accumulate(sums, rows, chunk, at, lane, p.lanes, width, false);
  if (at < width) accumulate(sums, rows, chunk, at, lane, p.lanes, width, true);

  // 3. Add up the team's lanes within each subgroup.
  for (uint offset = 1; offset < min(p.lanes, SUBGROUP_WIDTH); offset *= 2) {
    [[unroll]] for (uint r = 0; r < ROWS; ++r) sums[r] = combine(OP_SUM, sums[r], subgroupShuffleXor(sums[r], offset));
  }

  // 4. A team of several subgroups meets in shared memory.
  if (p.lanes > SUBGROUP_WIDTH) {
    const uint subgroup = subgroup_index();
    if (lane_index() == 0) {
      [[unroll]] for (uint r = 0; r < ROWS; ++r) parts[r * SUBGROUPS + subgroup] = sums[r];
    }
    barrier();
    for (uint other = 1; lane == 0 && other < p.lanes / SUBGROUP_WIDTH; ++other) {
      [[unroll]] for (uint r = 0; r < ROWS; ++r) {
        sums[r] = combine(OP_SUM, sums[r], parts[r * SUBGROUPS + subgroup + other]);
      }
    }
  }

  // 5. The team's first lane stores. Partial sums need a vector of ones for the launch that adds them up.
  if (p.chunks > 1 && first_row == 0 && lane == 0) store(ones, chunk_index, T(1));
  [[unroll]] for (uint r = 0; r < ROWS; ++r) {
    const uint64_t row = first_row + r * teams;
    if (lane == 0 && row < p.rows) store(advance(partials, row * p.chunks), chunk_index, sums[r]);
  }
}
