// Reduce a tile in registers, which the lanes of a subgroup can read from each other.
// Removes: all barriers but one. Remains: one small load a thread, too few in flight to keep memory busy.
// Types: i32 u32 i64 u64 f32 f64
#version 460
#include "common/subgroup.glsl"
#include "params/ladders.h"

layout(constant_id = 0) const uint OP = OP_SUM;
layout(local_size_x = LADDER_THREADS) in;
layout(binding = 0) readonly buffer Source { T source[]; };
layout(binding = 1) writeonly buffer Totals { T totals[]; };
layout(push_constant) uniform Arguments { uint count; };
const uint SUBGROUPS = LADDER_THREADS / SUBGROUP_WIDTH;
shared T partial[SUBGROUPS];

void main() {
  const uint first = group_index() * LADDER_THREADS;

  // 1. Load an element a thread, and pad the last tile with the identity.
  T total = first + thread_index() < count ? source[first + thread_index()] : identity(OP);

  // 2. Fold each subgroup's upper lanes onto its lower ones.
  [[unroll]] for (uint stride = SUBGROUP_WIDTH / 2; stride > 0; stride /= 2) {
    // Differs: CUDA names the lanes that take part; in GLSL they are the active ones.
    total = combine(OP, total, subgroupShuffleDown(total, stride));
  }
  if (lane_index() == 0) partial[subgroup_index()] = total;
  barrier();

  // 3. One thread combines the subgroups' totals, and writes the tile's.
  if (thread_index() == 0 && first < count) {
    total = partial[0];
    for (uint i = 1; i < SUBGROUPS; ++i) total = combine(OP, total, partial[i]);
    totals[group_index()] = total;
  }
}
