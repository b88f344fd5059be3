// Rows may be very unequal, so the work is shared out along a path that visits each element and then each row's end.
// Element i of row r is at position i + r. Every subgroup takes a stretch of that path, of the same length.
// Offsets are clamped to the array, so wrong ones give wrong results and touch nothing else.
#ifndef TWINBENCH_SEGMENTED_STRETCHES_GLSL
#define TWINBENCH_SEGMENTED_STRETCHES_GLSL

#include "common/pointers.glsl"
#include "common/subgroup.glsl"
#include "params/segmented.h"

// A row's elements within a stretch.
struct Piece {
  uint begin;
  uint size;
  bool ends;  // the row's end is in the stretch too
};

uint own_stretch() { return group_index() * (SEGMENTED_THREADS / SUBGROUP_WIDTH) + subgroup_index(); }

uint offset_of(Pointer offsets, SegmentedParams p, uint row) {
  return min(load_word(advance_words(offsets, uint64_t(min(row, p.rows)) * p.offset_words), 0), p.count);
}

// The first row that has not ended before a position. The lanes probe at a stride, which narrows each time.
uint row_at(Pointer offsets, SegmentedParams p, uint position) {
  uint low = 0;
  for (uint stride = p.first_stride; stride != 0; stride /= SUBGROUP_WIDTH) {
    const uint probe = min(low + (lane_index() + 1) * stride - 1, p.rows);
    const uint end = offset_of(offsets, p, probe + 1) + probe;
    low += stride * count_lanes(subgroupBallot(probe < p.rows && end < position));
  }
  return low;
}

Piece piece_of(Pointer offsets, SegmentedParams p, uint stretch, uint row) {
  const uint low = stretch * p.stretch, high = low + p.stretch;
  const uint row_end = offset_of(offsets, p, row + 1);
  Piece piece;
  piece.begin = max(offset_of(offsets, p, row), low - min(row, low));
  piece.size = max(min(row_end, high - min(row, high)), piece.begin) - piece.begin;
  piece.ends = row < p.rows && row_end + row < high;
  return piece;
}

// The stretch in which a row starts.
uint origin_of(Pointer offsets, SegmentedParams p, uint row) { return (offset_of(offsets, p, row) + row) / p.stretch; }

// The total of `size` elements, for every lane. Loads start at whole rows of lanes, and BATCH are in flight at once.
T fold_span(Pointer source, uint begin, uint size) {
  T total = identity(OP);
  [[dont_unroll]] for (uint first = size != 0 ? begin - begin % SUBGROUP_WIDTH : begin; first < begin + size;
                       first += BATCH * SUBGROUP_WIDTH) {
    T x[BATCH];
    if (first >= begin && first + BATCH * SUBGROUP_WIDTH <= begin + size) {
      [[unroll]] for (uint b = 0; b < BATCH; ++b) x[b] =
          load_early(advance(source, first + lane_index()), b * SUBGROUP_WIDTH);
    } else {
      const uint own = first + lane_index() - begin;
      [[unroll]] for (uint b = 0; b < BATCH; ++b) x[b] =
          load_early(source, begin + min(own + b * SUBGROUP_WIDTH, size - 1));
      [[unroll]] for (uint b = 0; b < BATCH; ++b) x[b] = own + b * SUBGROUP_WIDTH < size ? x[b] : identity(OP);
    }
    [[unroll]] for (uint b = 1; b < BATCH; ++b) x[0] = combine(OP, x[0], x[b]);
    total = combine(OP, total, x[0]);
  }
  return subgroup_reduce(OP, total);
}

#endif
