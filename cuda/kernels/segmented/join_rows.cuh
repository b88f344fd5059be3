// Follows `fold_rows`. Where a row ends in a later stretch than it began in, this puts the tails before its last piece.
// Removes: atomics, so floats give the same bits on every run. Remains: the latency of this launch.
// Instances: <u32|u64|f32|f64, OP_SUM, SEGMENTED_BATCH>
// Instances: <i32|u32|i64|u64|f32|f64, OP_MIN|OP_MAX, SEGMENTED_BATCH>
#include "segmented/stretches.cuh"

namespace kernels::segmented {

template <class T, uint OP, uint BATCH>
__global__ void __launch_bounds__(SEGMENTED_THREADS)
    join_rows(const uint* __restrict__ offsets, T* totals, const T* __restrict__ tails,
              const uint* __restrict__ first_rows, SegmentedParams p) {
  // 1. Only a stretch's first row can have begun earlier.
  const uint stretch = own_stretch();
  if (stretch >= p.stretches) return;
  const uint row = first_rows[stretch];
  const uint origin = origin_of(offsets, p, row);
  if (origin >= stretch || !piece_of(offsets, p, stretch, row).ends) return;

  // 2. Join its pieces.
  const T earlier = fold_span<OP, BATCH>(tails, origin, stretch - origin);
  if (lane_index() == 0) totals[row] = combine<OP>(earlier, totals[row]);
}

}  // namespace kernels::segmented
