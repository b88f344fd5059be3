// The first launch of select. Each lane packs its flags from a chunk into one word, and each subgroup counts those set.
// Removes: a scan of the flags, and any waiting between workgroups. Remains: memory bandwidth.
// Instances: <u32, SELECT_THREADS>
#include "common/collectives.cuh"
#include "select/chunks.cuh"

namespace kernels::select {

template <class T, uint THREADS>
__global__ void __launch_bounds__(THREADS) mark(const T* __restrict__ flags, uint* __restrict__ marks,
                                                uint* __restrict__ counts, const uint* counter, SelectParams p) {
  const uint count = live_count(counter, p.count);
  const uint group = group_index();
  if (first_chunk(count, p.groups, group * SELECT_SUBGROUPS) == chunks_in(count)) return;
  const uint stretch = group * SELECT_SUBGROUPS + subgroup_index();
  const uint end = first_chunk(count, p.groups, stretch + 1);

  // 1. Pack the flags, with all of a chunk's loads in flight at once.
  uint kept = 0;
#pragma unroll 1
  for (uint chunk = first_chunk(count, p.groups, stretch); chunk < end; ++chunk) {
    const uint first = chunk * SELECT_CHUNK + lane_index();
    T loaded[SELECT_ROWS];
    if ((chunk + 1) * SELECT_CHUNK <= count) {
#pragma unroll
      for (uint r = 0; r < SELECT_ROWS; ++r) loaded[r] = (flags + first)[r * SUBGROUP_WIDTH];
    } else {
#pragma unroll
      for (uint r = 0; r < SELECT_ROWS; ++r)
        loaded[r] = first + r * SUBGROUP_WIDTH < count ? (flags + first)[r * SUBGROUP_WIDTH] : 0;
    }
    uint bits = 0;
#pragma unroll
    for (uint r = 0; r < SELECT_ROWS; ++r) bits |= min(loaded[r], 1u) << r;
    marks[chunk * SUBGROUP_WIDTH + lane_index()] = bits;
    kept += __popc(bits);
  }

  // 2. Write what the workgroup keeps, and what it keeps before each of its stretches.
  const uint before = workgroup_exclusive_sum<THREADS>(kept);
  if (lane_index() == 0) counts[p.groups + stretch] = before;
  if (threadIdx.x == THREADS - 1) counts[group] = before + kept;
}

}  // namespace kernels::select
