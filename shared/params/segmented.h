#ifndef TWINBENCH_PARAMS_SEGMENTED_H
#define TWINBENCH_PARAMS_SEGMENTED_H

#include "params/common.h"

// Tuned on an H100.
const uint SEGMENTED_THREADS = 128;
const uint SEGMENTED_BATCH = 16;
const uint SEGMENTED_SCAN_BATCH = 8;
const uint SEGMENTED_SHORT = 32;  // the most elements that one lane takes by itself

struct SegmentedParams {
  uint count;
  uint rows;
  uint offset_words;
  uint first_stride;  // of the search for a row: a power of the subgroup width
  uint stretch;       // positions in each
  uint stretches;
  uint tails_only;
  uint exclusive;
};

#endif
