// A subgroup folds its stretch, as many rows at a time as it has lanes. A lane folds a short piece by itself, and all
// lanes fold each long one. The row that goes on past the stretch leaves a tail. For a scan, only the tail is wanted.
// Removes: workgroups that idle beside one long row, or have a short one each. Remains: memory bandwidth.
// Instances: <u32|u64|f32|f64, OP_SUM, SEGMENTED_BATCH>
// Instances: <i32|u32|i64|u64|f32|f64, OP_MIN|OP_MAX, SEGMENTED_BATCH>
#include "segmented/stretches.cuh"

namespace kernels::segmented {

template <class T, uint OP, uint BATCH>
__global__ void __launch_bounds__(SEGMENTED_THREADS)
    fold_rows(const T* __restrict__ source, const uint* __restrict__ offsets, T* __restrict__ totals,
              T* __restrict__ tails, uint* __restrict__ first_rows, SegmentedParams p) {
  // 1. Find the first row.
  const uint stretch = own_stretch();
  if (stretch >= p.stretches) return;
  const uint first_row = row_at(offsets, p, (stretch + p.tails_only) * p.stretch);
  if (lane_index() == 0) first_rows[stretch + p.tails_only] = first_row;

#pragma unroll 1
  for (uint row = first_row + lane_index();; row += SUBGROUP_WIDTH) {
    // 2. Fold the short pieces.
    const Piece piece = piece_of(offsets, p, stretch, row);
    bool is_long = piece.size > SEGMENTED_SHORT;
    T total = identity<T, OP>();
#pragma unroll 1
    for (uint first = 0; !is_long && first < piece.size; first += 4) {
      T x[4];
#pragma unroll
      for (uint i = 0; i < 4; ++i) x[i] = source[piece.begin + min(first + i, piece.size - 1)];
#pragma unroll
      for (uint i = 0; i < 4; ++i) total = combine<OP>(total, first + i < piece.size ? x[i] : identity<T, OP>());
    }

    // 3. Fold the long ones.
    while (__any_sync(ALL_LANES, is_long)) {
      const uint owner = last_lane(__ballot_sync(ALL_LANES, is_long));
      const T folded = fold_span<OP, BATCH>(source, __shfl_sync(ALL_LANES, piece.begin, owner),
                                            __shfl_sync(ALL_LANES, piece.size, owner));
      total = lane_index() == owner ? folded : total;
      is_long = is_long && lane_index() != owner;
    }

    // 4. Write the rows that end here. The first that does not is the tail.
    if (piece.ends && p.tails_only == 0) totals[row] = total;
    const LaneMask open = __ballot_sync(ALL_LANES, !piece.ends);
    if (!piece.ends && count_lower_lanes(open) == 0) tails[stretch] = total;
    if (count_lanes(open) != 0) return;
  }
}

}  // namespace kernels::segmented
