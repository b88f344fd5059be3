#ifndef TWINBENCH_PARAMS_UNIQUE_H
#define TWINBENCH_PARAMS_UNIQUE_H

#include "params/sort.h"

// Tuned on an H100.
const uint UNIQUE_THREADS = 128;
const uint HEAD_THREADS = 256;
const uint MARK_THREADS = 1024;
const uint MARK_ITEMS = 12;
const uint LIST_THREADS = 256;
const uint LIST_BATCH = 3;
const uint CHUNK_ROWS = 16;  // words of the bitmap for each lane

const uint ALREADY_MARKED = 1 << 16;  // STATE_PASSES, once the lists have made the bitmap

struct UniqueParams {
  uint count;
  uint most_chunks;  // of the bitmap
  uint floats;
  uint flip;  // the sign bit of a 32-bit signed integer
  uint has_bitmap;
};

#endif
