// The second half of reduce-then-scan: each tile is scanned from its carry, in an order that never varies.
// Removes: one of four trips through memory, and most barriers. Remains: three trips, where a copy makes two.
// Types: i32 u32 i64 u64 f32 f64
#version 460
#include "common/subgroup.glsl"
#include "params/ladders.h"
#include "scan/padding.glsl"

layout(constant_id = 0) const uint OP = OP_SUM;
layout(local_size_x = LADDER_THREADS) in;
layout(binding = 0) readonly buffer Source { T source[]; };
layout(binding = 1) readonly buffer Carries { T carries[]; };
layout(binding = 2) writeonly buffer Prefix { T prefix[]; };
layout(push_constant) uniform Arguments { uint count; uint exclusive; };
const uint TILE = LADDER_THREADS * LADDER_RUN;
shared T tile[TILE + TILE / LADDER_BANKS];
shared T totals[LADDER_THREADS / SUBGROUP_WIDTH];

void main() {
  const uint first = group_index() * TILE, run = thread_index() * LADDER_RUN;

  // 1. Load the tile a row at a time, so that the loads coalesce.
  [[unroll]] for (uint k = 0; k < LADDER_RUN; ++k) {
    const uint i = k * LADDER_THREADS + thread_index();
    tile[padded(i)] = first + i < count ? source[first + i] : identity(OP);
  }
  T before = first > 0 && first < count ? carries[group_index()] : identity(OP);
  barrier();

  // 2. Each thread totals a run of consecutive elements, and each subgroup scans those totals.
  T total = tile[padded(run)];
  for (uint k = 1; k < LADDER_RUN; ++k) total = combine(OP, total, tile[padded(run + k)]);
  total = subgroup_inclusive_scan(OP, total);
  // Differs: CUDA names the lanes that take part; in GLSL they are the active ones.
  const T lower_lanes = subgroupShuffleUp(total, 1);
  if (lane_index() == SUBGROUP_WIDTH - 1) totals[subgroup_index()] = total;
  barrier();

  // 3. Scan the run serially, starting from all that comes before it.
  for (uint s = 0; s < subgroup_index(); ++s) before = combine(OP, before, totals[s]);
  if (lane_index() > 0) before = combine(OP, before, lower_lanes);
  for (uint k = 0; k < LADDER_RUN; ++k) {
    const T after = combine(OP, before, tile[padded(run + k)]);
    tile[padded(run + k)] = exclusive != 0 ? before : after;
    before = after;
  }
  barrier();

  // 4. Store the tile a row at a time.
  for (uint i = thread_index(); i < TILE && first + i < count; i += LADDER_THREADS) {
    prefix[first + i] = tile[padded(i)];
  }
}
