#ifndef TWINBENCH_PARAMS_REDUCE_H
#define TWINBENCH_PARAMS_REDUCE_H

#include "params/common.h"

// Tuned on an H100.
const uint REDUCE_THREADS = 256;
const uint REDUCE_VECTORS = 4;
const uint REDUCE_SOLO_THREADS = 1024;
const uint REDUCE_SOLO_VECTORS = 8;

struct ReduceParams {
  uint64_t count;
  uint groups;
};

#endif
