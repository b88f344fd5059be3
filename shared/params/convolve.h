#ifndef TWINBENCH_PARAMS_CONVOLVE_H
#define TWINBENCH_PARAMS_CONVOLVE_H

#include "params/common.h"

const uint CONVOLVE_THREADS = 256;
const uint CONVOLVE_UNIFORM_BYTES = 16384;  // the uniform block that every device grants
const uint CONVOLVE_LANES = 32;             // threads across a tile, each with one vector
const uint CONVOLVE_WINDOW = 8;             // results to a thread, for filters of any shape

// Tuned on an H100, where Vulkan has room for few large tiles. Every tile fits the 16 KiB that any device grants.
const uint CONVOLVE_TILE_THREADS = 128;
const uint CONVOLVE_ROWS = 4;

struct ConvolveParams {
  uint rows;
  uint columns;
  uint filter_rows;
  uint filter_columns;
  uint boundary;
};

#endif
