// Where a stencil's cells lie, also those just outside the grid.
#ifndef TWINBENCH_STENCIL_CELLS_GLSL
#define TWINBENCH_STENCIL_CELLS_GLSL

#include "common/types.glsl"
#include "params/ladders.h"

// The index of a cell that reads as zero.
const uint NO_CELL = ~0u;

// The coordinate that stands in for `at`, which may be -1, wrapped, or `extent`. Farther out, any valid one.
// This takes no remainder: that of a negative number is undefined in Vulkan.
uint fold_back(uint at, uint extent, uint boundary) {
  if (at < extent) return at;
  const bool before = at == ~0u;
  return before == (boundary == BOUNDARY_PERIODIC) ? extent - 1 : 0;
}

bool in_grid(uint x, uint y, uint z, Extents size) {
  return x < size.columns && y < size.rows && z < size.layers;
}

uint cell_index(uint x, uint y, uint z, Extents size, uint boundary) {
  if (boundary == BOUNDARY_ZERO && !in_grid(x, y, z, size)) return NO_CELL;
  const uint row = fold_back(z, size.layers, boundary) * size.rows + fold_back(y, size.rows, boundary);
  return row * size.columns + fold_back(x, size.columns, boundary);
}

#endif
