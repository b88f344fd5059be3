// Shared memory laid out against bank conflicts.
#ifndef TWINBENCH_SCAN_PADDING_CUH
#define TWINBENCH_SCAN_PADDING_CUH

#include "common/types.cuh"
#include "params/ladders.h"

namespace kernels::scan {

// Skips one element after every row of banks, so that elements a power of two apart fall into different banks.
__device__ inline uint padded(uint i) { return i + i / LADDER_BANKS; }

}  // namespace kernels::scan

#endif
