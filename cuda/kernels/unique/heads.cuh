// Keeps the sorted keys that differ from the one before. A subgroup takes a chunk, and is launched twice: to count
// its heads, and with WRITE to store them. A scan of the counts comes between, unless they are few enough to sum.
// A workgroup that is ALONE has all the chunks, and needs only the second launch.
// Removes: an array of flags and its scan, by ballots. Remains: two reads of the keys.
// Instances: <u32|u64, UNIQUE_THREADS, 0|1>
// Instances: <u32|u64, ALONE_THREADS, ALONE>
#include "common/collectives.cuh"
#include "params/unique.h"
#include "sort/passes.cuh"

namespace kernels::unique {

template <class T, uint THREADS, uint WRITE>
__global__ void __launch_bounds__(THREADS)
    heads(const T* __restrict__ sorted, const uint* __restrict__ state, uint* __restrict__ counts,
          T* __restrict__ values, uint* __restrict__ total, const uint* counter, UniqueParams planned) {
  const UniqueParams p = with_live_count(counter, planned);
  // Of the keys, or of the bitmap if only that has any. It has no more words than there are keys.
  const uint chunks = min(p.most_chunks, (p.count + CHUNK_ROWS * SUBGROUP_WIDTH - 1) / (CHUNK_ROWS * SUBGROUP_WIDTH));
  constexpr uint SUBGROUPS = THREADS / SUBGROUP_WIDTH;

  const auto sweep = [&](uint first_chunk) {
    const uint chunk = first_chunk + subgroup_index();
    const uint first = chunk * CHUNK_ROWS * SUBGROUP_WIDTH;

    // 1. Load the chunk and the key before it. Past the end, the last key repeats, and so is no head.
    T keys[CHUNK_ROWS];
#pragma unroll
    for (uint r = 0; r < CHUNK_ROWS; ++r) {
      keys[r] = sorted[min(first + r * SUBGROUP_WIDTH + lane_index(), p.count - 1)];
    }
    T previous_row = sort_order(p.floats != 0, sorted[max(min(first, p.count), 1u) - 1]);

    // 2. Find the chunk's place: look it up, or sum the counts before it, the earlier workgroups' all together.
    uint place = WRITE != 0 && p.scanned != 0 && chunk != 0 ? counts[max(min(chunk, chunks), 1u) - 1] : 0;
    if (WRITE != 0 && WRITE != ALONE && p.scanned == 0) {
      uint part = 0;
      for (uint batch = 0; batch < first_chunk; batch += CHUNK_ROWS * THREADS) {
#pragma unroll
        for (uint r = 0; r < CHUNK_ROWS; ++r) {
          const uint earlier = batch + r * THREADS + threadIdx.x;
          const uint count = counts[min(earlier, first_chunk)];
          part += earlier < first_chunk ? count : 0;
        }
      }
      place = workgroup_sum<THREADS>(part);
#pragma unroll
      for (uint s = 0; s < SUBGROUPS; ++s) {
        const uint count = counts[min(first_chunk + s, chunks - 1)];
        place += s < subgroup_index() ? count : 0;
      }
    }
    if (WRITE == ALONE) {
      uint own = uint(first + lane_index() == 0);
#pragma unroll
      for (uint r = 0; r < CHUNK_ROWS; ++r) {
        const T before = sorted[max(min(first + r * SUBGROUP_WIDTH + lane_index(), p.count), 1u) - 1];
        own += uint(sort_order(p.floats != 0, keys[r]) != sort_order(p.floats != 0, before));
      }
      place = sum_of_subgroups<THREADS>(subgroup_sum(own), subgroup_index());
    }

    // 3. Compare each key with the lane before; the first lane looks at the last lane of the row before.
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

    // 4. Report the count.
    if (WRITE == 0 && lane_index() == 0 && chunk < chunks) counts[chunk] = place;
    if (WRITE != 0 && lane_index() == 0 && chunk == chunks - 1) total[0] = place;
  };

  if (WRITE != 0 && p.count == 0 && group_index() == 0 && threadIdx.x == 0) total[0] = 0;
  if (p.has_bitmap != 0 && state[STATE_SPAN] != 0) return;
  // The second launch goes backwards, and so starts with the keys that are still in L2.
  const uint tiles = (chunks + SUBGROUPS - 1) / SUBGROUPS;
  for (uint tile = group_index(); tile < tiles; tile += group_count()) {
    sweep((WRITE != 0 ? tiles - 1 - tile : tile) * SUBGROUPS);
    if (!is_counted(counter)) return;
    if (WRITE != 0 && p.scanned == 0) __syncthreads();
  }
}

}  // namespace kernels::unique
