#ifndef TWINBENCH_PARAMS_STENCIL_H
#define TWINBENCH_PARAMS_STENCIL_H

#include "params/common.h"

// Tuned on an H100.
const uint STENCIL_THREADS = 128;
const uint STENCIL_2D_ROWS = 4;
const uint STENCIL_3D_ROWS = 2;
const uint STENCIL_3D_PLANES = 2;
const uint FUSED_THREADS = 128;
const uint FUSED_BATCH = 4;  // rows that are loaded at once

// The weights are the bits of a `T`, so that an f32 shader needs no 64-bit floats.
struct StencilParams {
  uint64_t centre;
  uint64_t neighbour;
  uint planes;
  uint rows;
  uint columns;
  uint boundary;
  uint log_across;
  uint groups_across;
  uint groups_down;
};

struct FusedParams {
  uint64_t centre;
  uint64_t neighbour;
  uint rows;
  uint columns;
  uint boundary;
  uint strip_rows;
  uint strips_across;
  uint strips_down;
};

#endif
