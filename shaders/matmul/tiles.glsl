// Which tile of the product a workgroup makes. Tiles are numbered down the columns of one band after another, so the
// workgroups that run together cover a square, and find most of their operands in L2.
#ifndef TWINBENCH_MATMUL_TILES_GLSL
#define TWINBENCH_MATMUL_TILES_GLSL

#include "common/pointers.glsl"
#include "params/matmul.h"

struct Tile {
  uint top;
  uint left;
  uint slice;  // of the depth. A surplus workgroup gets one that does not exist
};

Tile find_tile(MatmulParams p, uint number, uint tile_rows, uint tile_columns) {
  const uint down = (p.rows - 1) / tile_rows + 1, across = (p.columns - 1) / tile_columns + 1;
  const uint in_slice = number % (down * across);
  const uint band_top = in_slice / across / MATMUL_BAND * MATMUL_BAND;
  const uint height = min(down - band_top, MATMUL_BAND);
  const uint in_band = in_slice - band_top * across;
  return Tile((band_top + in_band % height) * tile_rows, in_band / height * tile_columns, number / (down * across));
}

#endif
