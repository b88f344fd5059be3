#ifndef TWINBENCH_PARAMS_SCAN_H
#define TWINBENCH_PARAMS_SCAN_H

#include "params/common.h"

// Tuned on an H100.
const uint SCAN_SMALL_THREADS = 256;
const uint SCAN_THREADS = 128;
const uint SCAN_VECTORS = 16;
const uint SCAN_SUM_VECTORS = 20;  // for 32-bit sums with a count on the host, which need the fewest registers

// A multiprocessor has registers for at least so many threads of the widest tiles.
const uint SCAN_RESIDENT_THREADS = 512;

struct ScanParams {
  uint64_t count;
  uint exclusive;
  uint in_place;
};

#endif
