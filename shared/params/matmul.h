#ifndef TWINBENCH_PARAMS_MATMUL_H
#define TWINBENCH_PARAMS_MATMUL_H

#include "params/common.h"

const uint MATMUL_THREADS = 256;  // of the teaching kernels, and of those that pad and sum
const uint MATMUL_SIDE = 16;      // of the square that those threads form
const uint MATMUL_BAND = 8;       // rows of tiles that are worked on together, so that they share their operands in L2

const uint FRAGMENT_DEPTH = 64;  // of the strips of `matmul/tensor_cores`

// The tiles of `matmul/wgmma`.
const uint WGMMA_ROWS = 128;
const uint WGMMA_COLUMNS = 256;
const uint WGMMA_DEPTH = 64;
const uint WGMMA_STAGES = 4;
const uint WGMMA_CLUSTER = 2;
const uint WGMMA_THREADS = 288;
const uint WGMMA_SHARED_BYTES = WGMMA_STAGES * (WGMMA_ROWS + WGMMA_COLUMNS) * WGMMA_DEPTH * 2 + 1024;

// The left matrix is rows x depth, and the right one depth x columns.
struct MatmulParams {
  uint rows;
  uint depth;
  uint columns;
  uint left_pitch;  // elements from one row to the next
  uint right_pitch;
  uint slices;  // of the depth, each with a product of its own
  uint slice_depth;
};

struct PackParams {
  uint rows;   // of the source
  uint pitch;  // halves in one of them
  uint down;   // fragments, with those that pad the factor
  uint across;
  uint steps;  // fragments along the depth
  uint lines;  // the fragments that a subgroup takes in one step
};

struct PadParams {
  uint64_t words;  // of the target
  uint columns;    // of the source
  uint pitch;      // words in a row of the target
};

struct SliceParams {
  uint64_t count;  // elements of one slice
  uint slices;
};

#endif
