// The first half of reduce-then-scan: the total of each tile, and nothing else.
// Removes: the prefixes that other scans write now and correct later. Remains: the second half reads the tile again.
// Types: i32 u32 i64 u64 f32 f64
#version 460
#include "common/types.glsl"
#include "params/ladders.h"

layout(constant_id = 0) const uint OP = OP_SUM;
layout(local_size_x = LADDER_THREADS) in;
layout(binding = 0) readonly buffer Source { T source[]; };
layout(binding = 1) writeonly buffer Totals { T totals[]; };
layout(push_constant) uniform Arguments { uint count; };
const uint TILE = LADDER_THREADS * LADDER_RUN;
// Differs: GLSL has no templates, so the collectives take the size of the workgroup from THREADS.
const uint THREADS = LADDER_THREADS;
#include "common/collectives.glsl"

void main() {
  const uint first = group_index() * TILE;

  // 1. Each thread combines a few elements, a workgroup's width apart.
  T total = identity(OP);
  [[unroll]] for (uint k = 0; k < LADDER_RUN; ++k) {
    const uint i = first + k * LADDER_THREADS + thread_index();
    total = combine(OP, total, i < count ? source[i] : identity(OP));
  }

  // 2. The workgroup combines its threads' totals.
  total = workgroup_reduce(OP, total);
  if (thread_index() == 0 && first < count) totals[group_index()] = total;
}
