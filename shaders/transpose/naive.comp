// Transpose, with a thread for each element.
// Removes: the loops. Remains: neighbouring threads write a whole row apart, so each write is a transaction of its own.
// Types: u32 u64
#version 460
#include "common/types.glsl"
#include "params/ladders.h"

layout(local_size_x = LADDER_THREADS) in;
layout(binding = 0) readonly buffer Source { T source[]; };
layout(binding = 1) writeonly buffer Transposed { T transposed[]; };
layout(push_constant) uniform Arguments { Extents size; };

void main() {
  // 1. Find this thread's element. Neighbouring threads read along a row.
  const uint i = group_index() * LADDER_THREADS + gl_LocalInvocationID.x;
  const uint column = i % size.columns, row = i / size.columns % size.rows, layer = i / size.columns / size.rows;

  // 2. Write it with its row and column swapped.
  if (layer < size.layers) transposed[(layer * size.columns + column) * size.rows + row] = source[i];
}
