#ifndef TWINBENCH_PARAMS_INDEXED_H
#define TWINBENCH_PARAMS_INDEXED_H

#include "params/common.h"

const uint INDEXED_THREADS = 256;

// Tuned on an H100.
const uint GATHER_THREADS = 256;
const uint GATHER_VECTORS = 1;
const uint SCATTER_THREADS = 256;
const uint SCATTER_ITEMS = 4;
const uint SCATTER_SLOT_BITS = 10;
const uint SCATTER_SLOTS = 1 << SCATTER_SLOT_BITS;  // sums in shared memory
const uint SCATTER_RUN = 4;                         // tiles of grouped indices to a workgroup
const uint SCATTER_WINDOW = 1024;                   // indices that its survey looks at

// For gather and scatter. Indices are read as unsigned, which puts negative ones above `limit`.
struct IndexedParams {
  uint64_t count;  // of indices
  uint64_t limit;  // the first index that is out of range
};

struct GroupingParams {
  uint count;
  uint shift;          // of the indices' top digit
  uint region_bits;    // of an index within its region
  uint least_regions;  // from which the pass runs
  uint least_count;
};

#endif
