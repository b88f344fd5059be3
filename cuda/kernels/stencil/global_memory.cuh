// A stencil that reads every neighbour from global memory.
// Removes: the loops. Remains: each cell is fetched 3, 5 or 7 times, and only the caches make that cheap.
// Instances: <f32|f64, 1|2|3>
#include "common/types.cuh"
#include "params/ladders.h"
#include "stencil/cells.cuh"

namespace kernels::stencil {

template <class T, uint RANK>
__global__ void global_memory(const T* source, T* result, Extents size, uint boundary, T centre, T neighbour) {
  // 1. Find this thread's cell.
  const uint i = group_index() * LADDER_THREADS + threadIdx.x;
  const uint x = i % size.columns, y = i / size.columns % size.rows, z = i / size.columns / size.rows;
  if (z >= size.layers) return;

  // 2. Sum the neighbours on either side of it, along each axis.
  T around = T(0);
#pragma unroll
  for (uint axis = 0; axis < RANK; ++axis) {
    const uint dx = uint(axis == 0), dy = uint(axis == 1), dz = uint(axis == 2);
    const uint before = cell_index(x - dx, y - dy, z - dz, size, boundary);
    const uint after = cell_index(x + dx, y + dy, z + dz, size, boundary);
    if (before != NO_CELL) around += source[before];
    if (after != NO_CELL) around += source[after];
  }

  // 3. Blend them with the cell.
  result[i] = centre * source[i] + neighbour * around;
}

}  // namespace kernels::stencil
