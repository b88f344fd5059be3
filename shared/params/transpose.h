#ifndef TWINBENCH_PARAMS_TRANSPOSE_H
#define TWINBENCH_PARAMS_TRANSPOSE_H

#include "params/common.h"

// Tuned on an H100.
const uint TRANSPOSE_THREADS = 256;
const uint TRANSPOSE_SIDE = 32;  // a large matrix doubles one side
const uint CHANNELS_THREADS = 256;
const uint CHANNELS_ITEMS = 6;

struct TransposeParams {
  uint matrices;
  uint rows;
  uint columns;
  uint tiles_down;
  uint tiles_across;
};

struct ChannelsParams {
  uint matrices;
  uint pixels;
  uint channels;
  uint log_run;  // a tile holds 2^log_run pixels
  uint runs;     // tiles in a matrix
};

#endif
