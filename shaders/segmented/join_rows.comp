// Follows `fold_rows`. Where a row ends in a later stretch than it began in, this puts the tails before its last piece.
// Removes: atomics, so floats give the same bits on every run. Remains: the latency of this launch.
// Types: i32 u32 i64 u64 f32 f64
#version 460
#include "common/pointers.glsl"
#include "params/segmented.h"

layout(constant_id = 0) const uint OP = OP_SUM;
layout(constant_id = 1) const uint BATCH = 8;
layout(local_size_x = SEGMENTED_THREADS) in;
layout(push_constant) uniform Arguments {
  Pointer offsets, totals, tails, first_rows;
  SegmentedParams p;
};

#include "segmented/stretches.glsl"

void main() {
  // 1. Only a stretch's first row can have begun earlier.
  const uint stretch = own_stretch();
  if (stretch >= p.stretches) return;
  const uint row = load_word(first_rows, stretch);
  const uint origin = origin_of(offsets, p, row);
  if (origin >= stretch || !piece_of(offsets, p, stretch, row).ends) return;

  // 2. Join its pieces.
  const T earlier = fold_span(tails, origin, stretch - origin);
  if (lane_index() == 0) store(totals, row, combine(OP, earlier, load_early(totals, row)));
}
