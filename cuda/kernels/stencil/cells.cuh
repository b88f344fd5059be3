// Where a stencil's cells lie, also those just outside the grid.
#ifndef TWINBENCH_STENCIL_CELLS_CUH
#define TWINBENCH_STENCIL_CELLS_CUH

#include "common/types.cuh"
#include "params/ladders.h"

namespace kernels::stencil {

// The index of a cell that reads as zero.
constexpr uint NO_CELL = ~0u;

// The coordinate that stands in for `at`, which may be -1, wrapped, or `extent`. Farther out, any valid one.
// This takes no remainder: that of a negative number is undefined in Vulkan.
__device__ inline uint fold_back(uint at, uint extent, uint boundary) {
  if (at < extent) return at;
  const bool before = at == ~0u;
  return before == (boundary == BOUNDARY_PERIODIC) ? extent - 1 : 0;
}

__device__ inline bool in_grid(uint x, uint y, uint z, Extents size) {
  return x < size.columns && y < size.rows && z < size.layers;
}

__device__ inline uint cell_index(uint x, uint y, uint z, Extents size, uint boundary) {
  if (boundary == BOUNDARY_ZERO && !in_grid(x, y, z, size)) return NO_CELL;
  const uint row = fold_back(z, size.layers, boundary) * size.rows + fold_back(y, size.rows, boundary);
  return row * size.columns + fold_back(x, size.columns, boundary);
}

}  // namespace kernels::stencil

#endif
