// How the kernels of the tuned select share the array out. A chunk is SELECT_ROWS rows of one element to a lane, and
// each subgroup takes one stretch of chunks.
#ifndef TWINBENCH_SELECT_CHUNKS_GLSL
#define TWINBENCH_SELECT_CHUNKS_GLSL

#include "common/pointers.glsl"
#include "common/subgroup.glsl"
#include "params/select.h"

const uint SELECT_CHUNK = SELECT_ROWS * SUBGROUP_WIDTH;
const uint SELECT_SUBGROUPS = SELECT_THREADS / SUBGROUP_WIDTH;

// There is one even if there are no elements, so that some subgroup reports the count.
uint chunks_in(uint count) { return max((count + SELECT_CHUNK - 1) / SELECT_CHUNK, 1u); }

uint first_chunk(uint count, uint groups, uint stretch) {
  return min(stretch * ((chunks_in(count) - 1) / (groups * SELECT_SUBGROUPS) + 1), chunks_in(count));
}

#endif
