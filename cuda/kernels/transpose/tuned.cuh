// A padded tile in shared memory, filled and emptied WIDTH elements at a time: 16 bytes where the shape allows.
// Removes: narrow accesses, and DRAM pages that are opened for one short write.
// Remains: memory bandwidth.
// Instances: <u32, TRANSPOSE_THREADS, TRANSPOSE_SIDE, TRANSPOSE_SIDE, 1|4>
// Instances: <u64, TRANSPOSE_THREADS, TRANSPOSE_SIDE, TRANSPOSE_SIDE, 1|2>
// Instances: <u32, TRANSPOSE_THREADS, TRANSPOSE_SIDE, 2*TRANSPOSE_SIDE, 4>
// Instances: <u32|u64, 2*TRANSPOSE_THREADS, 2*TRANSPOSE_SIDE, TRANSPOSE_SIDE, 1>
#include "common/pointers.cuh"
#include "params/transpose.h"

namespace kernels::transpose {

template <class T, uint THREADS, uint ROWS, uint COLUMNS, uint WIDTH>
__global__ void __launch_bounds__(THREADS)
    tuned(const T* __restrict__ source, T* __restrict__ target, TransposeParams p) {
  constexpr uint PITCH = COLUMNS + 1;
  constexpr uint TURNS = ROWS * COLUMNS / (THREADS * WIDTH);

  __shared__ T tile[ROWS * PITCH];

  // 1. Find the tile. Consecutive workgroups go down the matrix, and so write along the same rows of the result.
  const uint line = group_index() / p.tiles_down;
  const uint matrix = p.matrices == 1 ? uint(line >= p.tiles_across) : line / p.tiles_across;
  if (matrix >= p.matrices) return;
  const uint top = (group_index() - line * p.tiles_down) * ROWS;
  const uint left = (line - matrix * p.tiles_across) * COLUMNS;
  const uint64_t first = uint64_t(matrix) * p.rows * p.columns;

  // 2. Read along rows, with every load in flight at once.
  const uint read_row = threadIdx.x * WIDTH / COLUMNS;
  const uint read_column = threadIdx.x * WIDTH % COLUMNS;
  constexpr uint READ_STEP = THREADS * WIDTH / COLUMNS;
  Vector<T> x[TURNS];
#pragma unroll
  for (uint turn = 0; turn < TURNS; ++turn) {
    // Past the edge, the last elements are read again and never stored, which needs no branch.
    const uint row = min(top + read_row + turn * READ_STEP, p.rows - 1);
    const uint column = min(left + read_column, p.columns - WIDTH);
    const T* from = source + (first + uint64_t(row) * p.columns + column);
    if (WIDTH == 1) {
      x[turn][0] = from[0];
    } else {
      x[turn] = load_vector(from, 0);
    }
  }
#pragma unroll
  for (uint turn = 0; turn < TURNS; ++turn) {
#pragma unroll
    for (uint e = 0; e < WIDTH; ++e) {
      tile[(read_row + turn * READ_STEP) * PITCH + read_column + e] = x[turn][e];
    }
  }
  __syncthreads();

  // 3. Write along columns.
  const uint write_column = threadIdx.x * WIDTH / ROWS;
  const uint write_row = threadIdx.x * WIDTH % ROWS;
  constexpr uint WRITE_STEP = THREADS * WIDTH / ROWS;
#pragma unroll
  for (uint turn = 0; turn < TURNS; ++turn) {
    const uint column = write_column + turn * WRITE_STEP;
    Vector<T> y;
#pragma unroll
    for (uint e = 0; e < WIDTH; ++e) y[e] = tile[(write_row + e) * PITCH + column];
    if (left + column < p.columns && top + write_row < p.rows) {
      T* to = target + (first + uint64_t(left + column) * p.rows + top + write_row);
      if (WIDTH == 1) {
        to[0] = y[0];
      } else {
        store_vector(to, 0, y);
      }
    }
  }
}

}  // namespace kernels::transpose
