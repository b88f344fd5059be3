#ifndef TWINBENCH_PARAMS_REDUCE_H
#define TWINBENCH_PARAMS_REDUCE_H

#include "params/common.h"

// Tuned on an H100.
const uint REDUCE_THREADS = 256;
const uint REDUCE_VECTORS = 4;

// The stamps of a slot (common/mailbox).
const uint EMPTY_SLOT = 0;
const uint FULL_SLOT = 1;

struct ReduceParams {
  uint64_t count;
  uint groups;
  uint patience;    // reads of an empty slot before the gathering workgroup stops waiting for it
  uint mute_every;  // for tests: every so many workgroups publish nothing, as if they were never scheduled
};

#endif
