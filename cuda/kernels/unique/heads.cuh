// Keeps the sorted keys that differ from the one before. A subgroup takes a chunk, and is launched twice: to count
// its heads, and with WRITE to store them. A scan of the counts comes between, unless they are few enough to sum.
// Removes: an array of flags and its scan, by ballots. Remains: two reads of the keys.
// Instances: <u32|u64, UNIQUE_THREADS, 0|1>
#include "common/subgroup.cuh"
#include "params/unique.h"
#include "sort/passes.cuh"

namespace kernels::unique {

template <class T, uint THREADS, uint WRITE>
__global__ void __launch_bounds__(THREADS)
    heads(const T* __restrict__ sorted, const uint* __restrict__ state, uint* __restrict__ counts,
          T* __restrict__ values, uint* __restrict__ total, UniqueParams p) {
  const uint chunk = group_index() * (THREADS / SUBGROUP_WIDTH) + subgroup_index();
  if (chunk >= p.chunks || (p.has_bitmap != 0 && state[STATE_SPAN] != 0)) return;
  const uint first = chunk * CHUNK_ROWS * SUBGROUP_WIDTH;

  // 1. Load the chunk and the key before it. Past the end, the last key repeats, and so is no head.
  T keys[CHUNK_ROWS];
#pragma unroll
  for (uint r = 0; r < CHUNK_ROWS; ++r) {
    keys[r] = sorted[min(first + r * SUBGROUP_WIDTH + lane_index(), p.count - 1)];
  }
  T previous_row = sort_order(p.floats != 0, sorted[max(first, 1u) - 1]);
  uint place = WRITE != 0 && p.scanned != 0 && chunk != 0 ? counts[chunk - 1] : 0;
  if (WRITE != 0 && p.scanned == 0) {
#pragma unroll
    for (uint r = 0; r < CHUNK_ROWS; ++r) {
      const uint earlier = r * SUBGROUP_WIDTH + lane_index();
      place += earlier < chunk ? counts[earlier] : 0;
    }
    place = subgroup_sum(place);
  }

  // 2. Compare each key with the lane before; the first lane looks at the last lane of the row before.
#pragma unroll
  for (uint r = 0; r < CHUNK_ROWS; ++r) {
    const T key = sort_order(p.floats != 0, keys[r]);
    const T offered = lane_index() == SUBGROUP_WIDTH - 1 ? previous_row : key;
    const T before = __shfl_sync(ALL_LANES, offered, (lane_index() + SUBGROUP_WIDTH - 1) % SUBGROUP_WIDTH);
    const bool is_head = key != before || first + r + lane_index() == 0;
    const LaneMask heads = __ballot_sync(ALL_LANES, is_head);
    const uint own_place = place + count_lower_lanes(heads);
    if (WRITE != 0 && is_head) values[own_place] = keys[r];
    place += count_lanes(heads);
    previous_row = key;
  }

  // 3. Report the count.
  if (WRITE == 0 && lane_index() == 0) counts[chunk] = place;
  if (WRITE != 0 && lane_index() == 0 && chunk == p.chunks - 1) total[0] = place;
}

}  // namespace kernels::unique
