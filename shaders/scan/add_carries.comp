// Joins tiles that were scanned apart: each takes in its carry, the total of all tiles before it.
// Removes: the limit of one tile. Remains: it reads and writes the whole array once more.
// Types: i32 u32 i64 u64 f32 f64
#version 460
#include "common/operators.glsl"
#include "params/ladders.h"

layout(constant_id = 0) const uint OP = OP_SUM;
layout(local_size_x = LADDER_THREADS) in;
layout(binding = 0) readonly buffer Carries { T carries[]; };
layout(binding = 1) buffer Prefix { T prefix[]; };
layout(push_constant) uniform Arguments { uint count; uint tile; };

void main() {
  // 1. Find this workgroup's tile.
  const uint first = group_index() * tile;

  // 2. Put the carry before each of its prefixes.
  for (uint i = first + gl_LocalInvocationID.x; i < min(first + tile, count); i += LADDER_THREADS) {
    prefix[i] = combine(OP, carries[group_index()], prefix[i]);
  }
}
