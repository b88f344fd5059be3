// Shared memory laid out against bank conflicts.
#ifndef TWINBENCH_SCAN_PADDING_GLSL
#define TWINBENCH_SCAN_PADDING_GLSL

#include "common/types.glsl"
#include "params/ladders.h"

// Skips one element after every row of banks, so that elements a power of two apart fall into different banks.
uint padded(uint i) { return i + i / LADDER_BANKS; }

#endif
