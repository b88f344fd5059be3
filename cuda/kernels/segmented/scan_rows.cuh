// Follows `fold_rows`, and scans the same stretches. A lane scans a short piece by itself, and all lanes scan each long
// one. The first row starts from the tails of the stretches before. It can work in place.
// Removes: all waiting between workgroups. Remains: a second read of the rows that are longer than a stretch.
// Instances: <u32|u64|f32|f64, OP_SUM, SEGMENTED_SCAN_BATCH>
// Instances: <i32|u32|i64|u64|f32|f64, OP_MIN|OP_MAX, SEGMENTED_SCAN_BATCH>
#include "segmented/stretches.cuh"

namespace kernels::segmented {

template <class T, uint OP, uint BATCH>
__global__ void __launch_bounds__(SEGMENTED_THREADS)
    scan_rows(const T* source, const uint* __restrict__ offsets, T* target, const T* __restrict__ tails,
              const uint* __restrict__ first_rows, SegmentedParams p) {
  const auto scan_short = [&](uint begin, uint size, T carry) {
#pragma unroll 1
    for (uint first = 0; first < size; first += 4) {
      T x[4];
#pragma unroll
      for (uint i = 0; i < 4; ++i) x[i] = source[begin + min(first + i, size - 1)];
#pragma unroll
      for (uint i = 0; i < 4; ++i) {
        const T next = combine<OP>(carry, x[i]);
        if (first + i < size) target[begin + first + i] = p.exclusive != 0 ? carry : next;
        carry = next;
      }
    }
  };

  // A batch is scanned by itself, and then added to the carry, which keeps the chain of roundings short.
  const auto scan_long = [&](uint begin, uint size, T carry) {
#pragma unroll 1
    for (uint first = begin - begin % SUBGROUP_WIDTH; first < begin + size; first += BATCH * SUBGROUP_WIDTH) {
      const uint own = first + lane_index() - begin;
      T x[BATCH];
#pragma unroll
      for (uint b = 0; b < BATCH; ++b)
        x[b] = own + b * SUBGROUP_WIDTH < size ? source[begin + own + b * SUBGROUP_WIDTH] : identity<T, OP>();
      T part = identity<T, OP>();
#pragma unroll
      for (uint b = 0; b < BATCH; ++b) {
        const T inclusive = combine<OP>(part, subgroup_inclusive_scan<OP>(x[b]));
        const T lower = __shfl_up_sync(ALL_LANES, inclusive, 1);
        const T prefix = p.exclusive == 0 ? inclusive : lane_index() == 0 ? part : lower;
        if (own + b * SUBGROUP_WIDTH < size) target[begin + own + b * SUBGROUP_WIDTH] = combine<OP>(carry, prefix);
        part = __shfl_sync(ALL_LANES, inclusive, SUBGROUP_WIDTH - 1);
      }
      carry = combine<OP>(carry, part);
    }
  };

  // 1. Find the first row, and the total of its earlier pieces.
  const uint stretch = own_stretch();
  if (stretch >= p.stretches) return;
  const uint first_row = stretch == 0 ? 0 : first_rows[stretch];
  const uint origin = min(origin_of(offsets, p, first_row), stretch);
  const T earlier = fold_span<OP, BATCH>(tails, origin, stretch - origin);

#pragma unroll 1
  for (uint row = first_row + lane_index();; row += SUBGROUP_WIDTH) {
    // 2. Scan the short pieces, and then the long ones.
    const Piece piece = piece_of(offsets, p, stretch, row);
    const T carry = row == first_row ? earlier : identity<T, OP>();
    bool is_long = piece.size > SEGMENTED_SHORT;
    scan_short(piece.begin, is_long ? 0 : piece.size, carry);
    while (__any_sync(ALL_LANES, is_long)) {
      const uint owner = last_lane(__ballot_sync(ALL_LANES, is_long));
      scan_long(__shfl_sync(ALL_LANES, piece.begin, owner), __shfl_sync(ALL_LANES, piece.size, owner),
                __shfl_sync(ALL_LANES, carry, owner));
      is_long = is_long && lane_index() != owner;
    }
    if (__any_sync(ALL_LANES, !piece.ends)) return;
  }
}

}  // namespace kernels::segmented
