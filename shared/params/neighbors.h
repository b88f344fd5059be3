#ifndef TWINBENCH_PARAMS_NEIGHBORS_H
#define TWINBENCH_PARAMS_NEIGHBORS_H

#include "params/common.h"

const uint NEIGHBORS_GRID_THREADS = 256;

// Tuned on an H100.
const uint NEIGHBORS_THREADS = 128;
const uint NEIGHBORS_BATCH = 8;    // candidates to a turn of the inner loop
const uint NEIGHBORS_PADDING = 8;  // records after the last, which a batch may load but never accepts

struct NeighborsParams {
  uint64_t room;  // for indices
  uint count;     // of points
  uint buckets;   // in the table of cells; a power of two
  uint side;      // of the grid that is wrapped around a box with more cells than that; odd
};

#endif
