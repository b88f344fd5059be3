// Follows `fold_rows`, and scans the same stretches. A lane scans a short piece by itself, and all lanes scan each long
// one. The first row starts from the tails of the stretches before. It can work in place.
// Removes: all waiting between workgroups. Remains: a second read of the rows that are longer than a stretch.
// Types: i32 u32 i64 u64 f32 f64
#version 460
#include "common/pointers.glsl"
#include "params/segmented.h"

layout(constant_id = 0) const uint OP = OP_SUM;
layout(constant_id = 1) const uint BATCH = 8;
layout(local_size_x = SEGMENTED_THREADS) in;
layout(push_constant) uniform Arguments {
  Pointer source, offsets, target, tails, first_rows;
  SegmentedParams p;
};

#include "segmented/stretches.glsl"

void scan_short(uint begin, uint size, T carry) {
  [[dont_unroll]] for (uint first = 0; first < size; first += 4) {
    T x[4];
    [[unroll]] for (uint i = 0; i < 4; ++i) x[i] = load_early(source, begin + min(first + i, size - 1));
    [[unroll]] for (uint i = 0; i < 4; ++i) {
      const T next = combine(OP, carry, x[i]);
      if (first + i < size) store(target, begin + first + i, p.exclusive != 0 ? carry : next);
      carry = next;
    }
  }
}

// A batch is scanned by itself, and then added to the carry, which keeps the chain of roundings short.
void scan_long(uint begin, uint size, T carry) {
  [[dont_unroll]] for (uint first = begin - begin % SUBGROUP_WIDTH; first < begin + size;
                       first += BATCH * SUBGROUP_WIDTH) {
    const uint own = first + lane_index() - begin;
    T x[BATCH];
    [[unroll]] for (uint b = 0; b < BATCH; ++b) x[b] =
        own + b * SUBGROUP_WIDTH < size ? load_early(source, begin + own + b * SUBGROUP_WIDTH) : identity(OP);
    T part = identity(OP);
    [[unroll]] for (uint b = 0; b < BATCH; ++b) {
      const T inclusive = combine(OP, part, subgroup_inclusive_scan(OP, x[b]));
      const T lower = subgroupShuffleUp(inclusive, 1);
      const T prefix = p.exclusive == 0 ? inclusive : lane_index() == 0 ? part : lower;
      if (own + b * SUBGROUP_WIDTH < size) store(target, begin + own + b * SUBGROUP_WIDTH, combine(OP, carry, prefix));
      part = subgroupShuffle(inclusive, SUBGROUP_WIDTH - 1);
    }
    carry = combine(OP, carry, part);
  }
}

void main() {
  // 1. Find the first row, and the total of its earlier pieces.
  const uint stretch = own_stretch();
  if (stretch >= p.stretches) return;
  const uint first_row = stretch == 0 ? 0 : load_word(first_rows, stretch);
  const uint origin = min(origin_of(offsets, p, first_row), stretch);
  const T earlier = fold_span(tails, origin, stretch - origin);

  [[dont_unroll]] for (uint row = first_row + lane_index();; row += SUBGROUP_WIDTH) {
    // 2. Scan the short pieces, and then the long ones.
    const Piece piece = piece_of(offsets, p, stretch, row);
    const T carry = row == first_row ? earlier : identity(OP);
    bool is_long = piece.size > SEGMENTED_SHORT;
    scan_short(piece.begin, is_long ? 0 : piece.size, carry);
    while (subgroupAny(is_long)) {
      const uint owner = last_lane(subgroupBallot(is_long));
      scan_long(subgroupShuffle(piece.begin, owner), subgroupShuffle(piece.size, owner), subgroupShuffle(carry, owner));
      is_long = is_long && lane_index() != owner;
    }
    if (subgroupAny(!piece.ends)) return;
  }
}
