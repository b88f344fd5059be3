#ifndef TWINBENCH_PARAMS_HISTOGRAM_H
#define TWINBENCH_PARAMS_HISTOGRAM_H

#include "params/common.h"

const uint HISTOGRAM_PLAIN_THREADS = 256;

// Tuned on an H100.
const uint HISTOGRAM_THREADS = 1024;
const uint HISTOGRAM_VECTORS = 4;
const uint HISTOGRAM_SLOTS = 8192;  // counters in shared memory

struct HistogramParams {
  uint64_t count;
  uint first_bin;  // a launch counts the values in [first_bin, first_bin + bins)
  uint bins;
  uint copies;  // of each counter; a power of two
};

#endif
