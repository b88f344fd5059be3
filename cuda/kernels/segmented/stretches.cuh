// Rows may be very unequal, so the work is shared out along a path that visits each element and then each row's end.
// Element i of row r is at position i + r. Every subgroup takes a stretch of that path, of the same length.
// Offsets are clamped to the array, so wrong ones give wrong results and touch nothing else.
#ifndef TWINBENCH_SEGMENTED_STRETCHES_CUH
#define TWINBENCH_SEGMENTED_STRETCHES_CUH

#include "common/pointers.cuh"
#include "common/subgroup.cuh"
#include "params/segmented.h"

namespace kernels {

// A row's elements within a stretch.
struct Piece {
  uint begin;
  uint size;
  bool ends;  // the row's end is in the stretch too
};

__device__ inline uint own_stretch() { return group_index() * (SEGMENTED_THREADS / SUBGROUP_WIDTH) + subgroup_index(); }

__device__ inline uint offset_of(const uint* offsets, SegmentedParams p, uint row) {
  return min((offsets + (uint64_t(min(row, p.rows)) * p.offset_words))[0], p.count);
}

// The first row that has not ended before a position. The lanes probe at a stride, which narrows each time.
__device__ inline uint row_at(const uint* offsets, SegmentedParams p, uint position) {
  uint low = 0;
  for (uint stride = p.first_stride; stride != 0; stride /= SUBGROUP_WIDTH) {
    const uint probe = min(low + (lane_index() + 1) * stride - 1, p.rows);
    const uint end = offset_of(offsets, p, probe + 1) + probe;
    low += stride * count_lanes(__ballot_sync(ALL_LANES, probe < p.rows && end < position));
  }
  return low;
}

__device__ inline Piece piece_of(const uint* offsets, SegmentedParams p, uint stretch, uint row) {
  const uint low = stretch * p.stretch, high = low + p.stretch;
  const uint row_end = offset_of(offsets, p, row + 1);
  Piece piece;
  piece.begin = max(offset_of(offsets, p, row), low - min(row, low));
  piece.size = max(min(row_end, high - min(row, high)), piece.begin) - piece.begin;
  piece.ends = row < p.rows && row_end + row < high;
  return piece;
}

// The stretch in which a row starts.
__device__ inline uint origin_of(const uint* offsets, SegmentedParams p, uint row) {
  return (offset_of(offsets, p, row) + row) / p.stretch;
}

// The total of `size` elements, for every lane. Loads start at whole rows of lanes, and BATCH are in flight at once.
template <uint OP, uint BATCH, class T>
__device__ T fold_span(const T* source, uint begin, uint size) {
  T total = identity<T, OP>();
#pragma unroll 1
  for (uint first = size != 0 ? begin - begin % SUBGROUP_WIDTH : begin; first < begin + size;
       first += BATCH * SUBGROUP_WIDTH) {
    T x[BATCH];
    if (first >= begin && first + BATCH * SUBGROUP_WIDTH <= begin + size) {
#pragma unroll
      for (uint b = 0; b < BATCH; ++b) x[b] = (source + (first + lane_index()))[b * SUBGROUP_WIDTH];
    } else {
      const uint own = first + lane_index() - begin;
#pragma unroll
      for (uint b = 0; b < BATCH; ++b) x[b] = source[begin + min(own + b * SUBGROUP_WIDTH, size - 1)];
#pragma unroll
      for (uint b = 0; b < BATCH; ++b) x[b] = own + b * SUBGROUP_WIDTH < size ? x[b] : identity<T, OP>();
    }
#pragma unroll
    for (uint b = 1; b < BATCH; ++b) x[0] = combine<OP>(x[0], x[b]);
    total = combine<OP>(total, x[0]);
  }
  return subgroup_reduce<OP>(total);
}

}  // namespace kernels

#endif
