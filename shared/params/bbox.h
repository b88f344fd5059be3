#ifndef TWINBENCH_PARAMS_BBOX_H
#define TWINBENCH_PARAMS_BBOX_H

#include "params/common.h"

const uint BBOX_PLAIN_THREADS = 128;

// Tuned on an H100.
const uint BBOX_THREADS = 256;
const uint BBOX_VECTORS = 2;  // threes of vectors

struct BboxParams {
  uint64_t count;  // of points
  uint groups;     // each writes one box
};

#endif
