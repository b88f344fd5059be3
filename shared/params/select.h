#ifndef TWINBENCH_PARAMS_SELECT_H
#define TWINBENCH_PARAMS_SELECT_H

#include "params/common.h"

const uint SELECT_THREADS = 256;
const uint SELECT_ROWS = 32;  // of a chunk: one for each bit of a word

struct SelectParams {
  uint count;
  uint groups;
};

#endif
