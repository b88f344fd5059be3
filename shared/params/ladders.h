// The teaching variants of the core algorithms. They index in 32 bits.
#ifndef TWINBENCH_PARAMS_LADDERS_H
#define TWINBENCH_PARAMS_LADDERS_H

#include "params/common.h"

const uint LADDER_THREADS = 256;
const uint LADDER_BANKS = 32;  // of shared memory

// reduce-then-scan: the consecutive elements that one thread scans.
const uint LADDER_RUN = 8;

// transpose: the side of a tile.
const uint LADDER_SIDE = 32;

// sort: the bits that one pass orders by, and the digits that they make.
const uint LADDER_DIGIT_BITS = 4;
const uint LADDER_DIGITS = 1 << LADDER_DIGIT_BITS;

// The extents of a batch of matrices, or of a stencil's grid. Columns vary fastest.
struct Extents {
  uint columns;
  uint rows;
  uint layers;
};

#endif
