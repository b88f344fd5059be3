// A subgroup folds its stretch, as many rows at a time as it has lanes. A lane folds a short piece by itself, and all
// lanes fold each long one. The row that goes on past the stretch leaves a tail. For a scan, only the tail is wanted.
// Removes: workgroups that idle beside one long row, or have a short one each. Remains: memory bandwidth.
// Types: i32 u32 i64 u64 f32 f64
#version 460
#include "common/pointers.glsl"
#include "params/segmented.h"

layout(constant_id = 0) const uint OP = OP_SUM;
layout(constant_id = 1) const uint BATCH = 8;
layout(local_size_x = SEGMENTED_THREADS) in;
layout(push_constant) uniform Arguments {
  Pointer source, offsets, totals, tails, first_rows;
  SegmentedParams p;
};

#include "segmented/stretches.glsl"

void main() {
  // 1. Find the first row.
  const uint stretch = own_stretch();
  if (stretch >= p.stretches) return;
  const uint first_row = row_at(offsets, p, (stretch + p.tails_only) * p.stretch);
  if (lane_index() == 0) store_word(first_rows, stretch + p.tails_only, first_row);

  [[dont_unroll]] for (uint row = first_row + lane_index();; row += SUBGROUP_WIDTH) {
    // 2. Fold the short pieces.
    const Piece piece = piece_of(offsets, p, stretch, row);
    bool is_long = piece.size > SEGMENTED_SHORT;
    T total = identity(OP);
    [[dont_unroll]] for (uint first = 0; !is_long && first < piece.size; first += 4) {
      T x[4];
      [[unroll]] for (uint i = 0; i < 4; ++i) x[i] = load_early(source, piece.begin + min(first + i, piece.size - 1));
      [[unroll]] for (uint i = 0; i < 4; ++i) total = combine(OP, total, first + i < piece.size ? x[i] : identity(OP));
    }

    // 3. Fold the long ones.
    while (subgroupAny(is_long)) {
      const uint owner = last_lane(subgroupBallot(is_long));
      const T folded = fold_span(source, subgroupShuffle(piece.begin, owner), subgroupShuffle(piece.size, owner));
      total = lane_index() == owner ? folded : total;
      is_long = is_long && lane_index() != owner;
    }

    // 4. Write the rows that end here. The first that does not is the tail.
    if (piece.ends && p.tails_only == 0) store(totals, row, total);
    const LaneMask open = subgroupBallot(!piece.ends);
    if (!piece.ends && count_lower_lanes(open) == 0) store(tails, stretch, total);
    if (count_lanes(open) != 0) return;
  }
}
