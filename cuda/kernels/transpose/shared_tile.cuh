// Transpose through a tile in shared memory, so that both reads and writes run along rows.
// Removes: scattered writes. Remains: bank conflicts, since a column of the tile lies in one bank.
// Instances: <u32|u64>
#include "common/types.cuh"
#include "params/ladders.h"

namespace kernels::transpose {

template <class T>
__global__ void shared_tile(const T* source, T* transposed, Extents size) {
  __shared__ T tile[LADDER_SIDE][LADDER_SIDE];
  constexpr uint STEP = LADDER_THREADS / LADDER_SIDE;
  const uint x = threadIdx.x % LADDER_SIDE;

  // 1. Find this workgroup's tile.
  const uint across = (size.columns + LADDER_SIDE - 1) / LADDER_SIDE;
  const uint down = (size.rows + LADDER_SIDE - 1) / LADDER_SIDE;
  const uint left = group_index() % across * LADDER_SIDE, top = group_index() / across % down * LADDER_SIDE;
  const uint layer = group_index() / across / down;

  // 2. Read rows of the matrix into rows of the tile.
  for (uint y = threadIdx.x / LADDER_SIDE; y < LADDER_SIDE; y += STEP) {
    if (layer < size.layers && top + y < size.rows && left + x < size.columns) {
      tile[y][x] = source[(layer * size.rows + top + y) * size.columns + left + x];
    }
  }
  __syncthreads();

  // 3. Write columns of the tile into rows of the result.
  for (uint y = threadIdx.x / LADDER_SIDE; y < LADDER_SIDE; y += STEP) {
    if (layer < size.layers && left + y < size.columns && top + x < size.rows) {
      transposed[(layer * size.columns + left + y) * size.rows + top + x] = tile[x][y];
    }
  }
}

}  // namespace kernels::transpose
