// Merges `p.ways` sorted runs at a time. A thread places one key: it bisects all the runs, a batch at once, to count
// the keys that come before its own. Neighbouring threads have neighbouring keys, so their loads share sectors.
// Removes: all but one or two launches of a two-way merge sort. Remains: loads that grow with the number of runs.
// Instances: <u32|u64, MERGE_THREADS, MERGE_BATCH>
#include "sort/codes.cuh"

namespace kernels::sort {

template <class T, uint THREADS, uint BATCH>
__global__ void __launch_bounds__(THREADS, 4)
    merge_runs(const T* __restrict__ source, T* __restrict__ target, const uint* __restrict__ values_from,
               uint* __restrict__ values_to, const uint* counter, MergeParams planned) {
  const MergeParams p = with_live_count(counter, planned);
  const uint at = group_index() * THREADS + threadIdx.x;
  if (at >= p.count) return;
  const T code = source[at];
  const uint own_start = at / p.run * p.run;
  const uint first = at / (p.run * p.ways) * (p.run * p.ways);
  const uint end = min(first + p.run * p.ways, p.count);
  const T least = least_equal(p, code);

  uint place = first + at - own_start;
#pragma unroll 1
  for (uint batch = first; batch < end; batch += BATCH * p.run) {
    // 1. Bisect. Equal keys come first only if theirs is an earlier run. Past the end, the last key repeats.
    T limits[BATCH];
    uint ends[BATCH];
#pragma unroll
    for (uint b = 0; b < BATCH; ++b) {
      ends[b] = batch + b * p.run;
      limits[b] = ends[b] < own_start ? greatest_equal(p, code) : least - 1;
    }
#pragma unroll 1
    for (uint left = p.run; left != 0; left /= 2) {
      T probed[BATCH];
#pragma unroll
      for (uint b = 0; b < BATCH; ++b) probed[b] = source[min(ends[b] + left / 2, end - 1)];
#pragma unroll
      for (uint b = 0; b < BATCH; ++b) ends[b] += probed[b] <= limits[b] ? (left + 1) / 2 : 0;
    }

    // 2. Add up the other runs' counts.
#pragma unroll
    for (uint b = 0; b < BATCH; ++b) {
      const uint start = batch + b * p.run;
      const bool any_precedes = start < own_start || (start > own_start && start < end && least != 0);
      place += any_precedes ? min(ends[b], end) - start : 0;
    }
  }

  // 3. Move the key and its value. The last merge turns the code back into a key.
  target[place] = p.run * p.ways < planned.count ? code : decode(p, code);
  for (uint word = 0; word < p.value_words; ++word) {
    values_to[place * p.value_words + word] = values_from[at * p.value_words + word];
  }
}

}  // namespace kernels::sort
