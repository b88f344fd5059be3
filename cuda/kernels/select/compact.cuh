// The second launch of select. A subgroup writes the marked values of its stretch, a row at a time, in places that a
// ballot gives. It reads no sector that has none of them.
// Removes: all waiting between workgroups. Remains: memory bandwidth.
// Instances: <u32|u64, SELECT_THREADS>
#include "common/collectives.cuh"
#include "select/chunks.cuh"

namespace kernels::select {

template <class T, uint THREADS>
__global__ void __launch_bounds__(THREADS)
    compact(const T* __restrict__ values, const uint* __restrict__ marks, const uint* __restrict__ counts,
            T* __restrict__ selected, uint* __restrict__ total, const uint* counter, SelectParams p) {
  const uint count = live_count(counter, p.count);
  const uint group = group_index();
  if (first_chunk(count, p.groups, group * SELECT_SUBGROUPS) == chunks_in(count)) return;
  const uint stretch = group * SELECT_SUBGROUPS + subgroup_index();
  const uint begin = first_chunk(count, p.groups, stretch);
  const uint end = first_chunk(count, p.groups, stretch + 1);

  // 1. The stretch's values follow those of all earlier workgroups, and of this one's earlier stretches.
  uint next_bits = marks[min(begin, end - 1) * SUBGROUP_WIDTH + lane_index()];
  uint place = counts[p.groups + stretch];
  uint earlier = 0;
  for (uint batch = 0; batch < group; batch += 8 * THREADS) {
#pragma unroll
    for (uint b = 0; b < 8; ++b) {
      const uint kept = counts[min(batch + b * THREADS + threadIdx.x, group)];
      earlier += batch + b * THREADS + threadIdx.x < group ? kept : 0;
    }
  }
  place += workgroup_sum<THREADS>(earlier);

#pragma unroll 1
  for (uint chunk = begin; chunk < end; ++chunk) {
    // 2. Load the marked values, and the next chunk's marks.
    const uint bits = next_bits;
    next_bits = marks[min(chunk + 1, end - 1) * SUBGROUP_WIDTH + lane_index()];
    T loaded[SELECT_ROWS];
#pragma unroll
    for (uint r = 0; r < SELECT_ROWS; ++r) {
      loaded[r] = (values + (chunk * SELECT_CHUNK))[(bits >> r) % 2 * (r * SUBGROUP_WIDTH + lane_index())];
    }

    // 3. Write them in order.
#pragma unroll
    for (uint r = 0; r < SELECT_ROWS; ++r) {
      const LaneMask keepers = __ballot_sync(ALL_LANES, (bits >> r) % 2 != 0);
      if ((bits >> r) % 2 != 0) selected[place + count_lower_lanes(keepers)] = loaded[r];
      place += count_lanes(keepers);
    }
  }
  if (begin < end && end == chunks_in(count) && lane_index() == 0) total[0] = place;
}

}  // namespace kernels::select
