// The kernels that belong to no algorithm: fill, copy, move, read and nothing.
#ifndef TWINBENCH_PARAMS_CORE_H
#define TWINBENCH_PARAMS_CORE_H

#include "params/common.h"

const uint CORE_THREADS = 256;
const uint CORE_TILE = CORE_THREADS * 4;  // words: one 16-byte vector a thread

struct FillParams {
  uint64_t count;
  uint word;
};

struct MoveParams {
  uint64_t count;
  uint words;  // in an element
};

#endif
