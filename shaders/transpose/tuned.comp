// A padded tile in shared memory, filled and emptied WIDTH elements at a time: 16 bytes where the shape allows.
// Removes: narrow accesses, and DRAM pages that are opened for one short write.
// Remains: memory bandwidth.
// Types: u32 u64
#version 460
#include "common/pointers.glsl"
#include "params/transpose.h"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint ROWS = 64;
layout(constant_id = 2) const uint COLUMNS = 64;
layout(constant_id = 3) const uint WIDTH = 1;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments { Pointer source, target; TransposeParams p; };

const uint PITCH = COLUMNS + 1;
const uint TURNS = ROWS * COLUMNS / (THREADS * WIDTH);

shared T tile[ROWS * PITCH];

void main() {
  // 1. Find the tile. Consecutive workgroups go down the matrix, and so write along the same rows of the result.
  const uint line = group_index() / p.tiles_down;
  const uint matrix = p.matrices == 1 ? uint(line >= p.tiles_across) : line / p.tiles_across;
  if (matrix >= p.matrices) return;
  const uint top = (group_index() - line * p.tiles_down) * ROWS;
  const uint left = (line - matrix * p.tiles_across) * COLUMNS;
  const uint64_t first = uint64_t(matrix) * p.rows * p.columns;

  // 2. Read along rows, with every load in flight at once.
  const uint read_row = gl_LocalInvocationID.x * WIDTH / COLUMNS;
  const uint read_column = gl_LocalInvocationID.x * WIDTH % COLUMNS;
  const uint READ_STEP = THREADS * WIDTH / COLUMNS;
  Vector x[TURNS];
  [[unroll]] for (uint turn = 0; turn < TURNS; ++turn) {
    // Past the edge, the last elements are read again and never stored, which needs no branch.
    const uint row = min(top + read_row + turn * READ_STEP, p.rows - 1);
    const uint column = min(left + read_column, p.columns - WIDTH);
    const Pointer from = advance(source, first + uint64_t(row) * p.columns + column);
    if (WIDTH == 1) {
      x[turn][0] = load(from, 0);
    } else {
      x[turn] = load_vector(from, 0);
    }
  }
  [[unroll]] for (uint turn = 0; turn < TURNS; ++turn) {
    [[unroll]] for (uint e = 0; e < WIDTH; ++e) {
      tile[(read_row + turn * READ_STEP) * PITCH + read_column + e] = x[turn][e];
    }
  }
  barrier();

  // 3. Write along columns.
  const uint write_column = gl_LocalInvocationID.x * WIDTH / ROWS;
  const uint write_row = gl_LocalInvocationID.x * WIDTH % ROWS;
  const uint WRITE_STEP = THREADS * WIDTH / ROWS;
  [[unroll]] for (uint turn = 0; turn < TURNS; ++turn) {
    const uint column = write_column + turn * WRITE_STEP;
    Vector y;
    [[unroll]] for (uint e = 0; e < WIDTH; ++e) y[e] = tile[(write_row + e) * PITCH + column];
    if (left + column < p.columns && top + write_row < p.rows) {
      const Pointer to = advance(target, first + uint64_t(left + column) * p.rows + top + write_row);
      if (WIDTH == 1) {
        store(to, 0, y[0]);
      } else {
        store_vector(to, 0, y);
      }
    }
  }
}
