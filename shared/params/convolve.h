#ifndef TWINBENCH_PARAMS_CONVOLVE_H
#define TWINBENCH_PARAMS_CONVOLVE_H

#include "params/common.h"

const uint CONVOLVE_THREADS = 256;
const uint CONVOLVE_UNIFORM_BYTES = 16384;  // the uniform block that every device grants
const uint CONVOLVE_LANES = 32;             // threads across a tile, each with one vector
const uint CONVOLVE_WINDOW = 8;             // results to a thread, for filters of any size
const uint CONVOLVE_MOST_SIDE = 15;         // of a filter that goes through a shared tile

// Tuned on an H100, where Vulkan has room for few large tiles. The small filters' tiles fit the 16 KiB that any
// device grants.
const uint CONVOLVE_TILE_THREADS = 256;
const uint CONVOLVE_ROWS = 2;

struct ConvolveParams {
  uint rows;
  uint columns;
  uint filter_rows;
  uint filter_columns;
  uint boundary;
  uint tiles_down;  // that a workgroup takes, one below the other
};

#endif
