// How the kernels of the tuned select share the array out. A chunk is SELECT_ROWS rows of one element to a lane, and
// each subgroup takes one stretch of chunks.
#ifndef TWINBENCH_SELECT_CHUNKS_CUH
#define TWINBENCH_SELECT_CHUNKS_CUH

#include "common/pointers.cuh"
#include "common/subgroup.cuh"
#include "params/select.h"

namespace kernels {

constexpr uint SELECT_CHUNK = SELECT_ROWS * SUBGROUP_WIDTH;
constexpr uint SELECT_SUBGROUPS = SELECT_THREADS / SUBGROUP_WIDTH;

// There is one even if there are no elements, so that some subgroup reports the count.
__device__ inline uint chunks_in(uint count) { return max((count + SELECT_CHUNK - 1) / SELECT_CHUNK, 1u); }

__device__ inline uint first_chunk(uint count, uint groups, uint stretch) {
  return min(stretch * ((chunks_in(count) - 1) / (groups * SELECT_SUBGROUPS) + 1), chunks_in(count));
}

}  // namespace kernels

#endif
