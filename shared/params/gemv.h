#ifndef TWINBENCH_PARAMS_GEMV_H
#define TWINBENCH_PARAMS_GEMV_H

#include "params/common.h"

const uint GEMV_PLAIN_THREADS = 128;
const uint GEMV_PLAIN_COLUMNS = 16384;  // to a launch
const uint GEMV_PLAIN_LAUNCHES = 256;

// Tuned on an H100.
const uint GEMV_THREADS = 256;
const uint GEMV_ROWS = 4;
const uint GEMV_VECTORS = 2;

struct GemvRowParams {
  uint rows;
  uint columns;
  uint first;  // a launch adds the columns in [first, last)
  uint last;
};

struct GemvParams {
  uint64_t rows;
  uint64_t columns;
  uint chunk;   // the columns that one workgroup covers
  uint chunks;  // to a row
  uint lanes;   // the threads that share a row; a power of two
};

#endif
