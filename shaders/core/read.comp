// Reads a buffer of zeros and writes nothing, which empties L2 without leaving dirty lines in it.
// Types: u32
#version 460
#include "common/pointers.glsl"
#include "params/core.h"

layout(local_size_x = CORE_THREADS) in;
layout(push_constant) uniform Arguments { Pointer zeros; CountParams p; };

void main() {
  const uint64_t first = uint64_t(group_index()) * CORE_TILE + gl_LocalInvocationID.x * 4;
  const uint valid = valid_in_tile(p.count, first, 4);

  // 1. The store never happens, but keeps the compiler from dropping the load.
  if (valid < 4) return;
  const Vector x = Vectors(advance(zeros, first)).at[0];
  if ((x[0] | x[1] | x[2] | x[3]) != 0) store(advance(zeros, first), 0, 0);
}
