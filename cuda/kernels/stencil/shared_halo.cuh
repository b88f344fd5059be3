// A stencil over a tile in shared memory, with a halo of one cell around it.
// Removes: repeated fetches from global memory. Remains: the halo, which neighbouring tiles load again, and a barrier.
// Instances: <f32|f64, 256, 1, 1>
// Instances: <f32|f64, 32, 8, 1>
// Instances: <f32|f64, 16, 4, 4>
#include "common/types.cuh"
#include "params/ladders.h"
#include "stencil/cells.cuh"

namespace kernels::stencil {

template <class T, uint COLUMNS, uint ROWS, uint LAYERS>
__global__ void shared_halo(const T* source, T* result, Extents size, uint boundary, T centre, T neighbour) {
  constexpr uint HALO_Y = ROWS > 1 ? 1 : 0, HALO_Z = LAYERS > 1 ? 1 : 0;
  constexpr uint ROW = COLUMNS + 2, LAYER = ROW * (ROWS + 2 * HALO_Y), CELLS = LAYER * (LAYERS + 2 * HALO_Z);
  __shared__ T tile[CELLS];
  // 1. Find this workgroup's tile.
  const uint across = (size.columns + COLUMNS - 1) / COLUMNS, down = (size.rows + ROWS - 1) / ROWS;
  const uint left = group_index() % across * COLUMNS, top = group_index() / across % down * ROWS;
  const uint front = group_index() / across / down * LAYERS;

  // 2. Load it with its halo. There are more cells than threads.
  for (uint i = threadIdx.x; i < CELLS; i += LADDER_THREADS) {
    const uint cell =
        cell_index(left + i % ROW - 1, top + i % LAYER / ROW - HALO_Y, front + i / LAYER - HALO_Z, size, boundary);
    tile[i] = cell != NO_CELL ? source[cell] : T(0);
  }
  __syncthreads();

  // 3. Sum the neighbours of this thread's cell, from the tile.
  const uint x = threadIdx.x % COLUMNS, y = threadIdx.x / COLUMNS % ROWS;
  const uint z = threadIdx.x / COLUMNS / ROWS;
  const uint mine = (z + HALO_Z) * LAYER + (y + HALO_Y) * ROW + x + 1;
  T around = tile[mine - 1] + tile[mine + 1];
  if (HALO_Y != 0) around += tile[mine - ROW] + tile[mine + ROW];
  if (HALO_Z != 0) around += tile[mine - LAYER] + tile[mine + LAYER];

  // 4. Blend them with the cell.
  if (in_grid(left + x, top + y, front + z, size)) {
    result[((front + z) * size.rows + top + y) * size.columns + left + x] = centre * tile[mine] + neighbour * around;
  }
}

}  // namespace kernels::stencil
