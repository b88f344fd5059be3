// An atomic that misses L2 reads and writes a sector of DRAM. So where indices jump about a large result, one radix
// pass first groups them by their top digit. This decides whether it runs, from the regions that a window of indices
// touches. Removes: that pass, for indices that are local already. Remains: the latency of this launch.
// Instances: <u32, INDEXED_THREADS>
#include "common/pointers.cuh"
#include "params/indexed.h"
#include "params/sort.h"

namespace kernels::scatter {

template <class T, uint THREADS>
__global__ void __launch_bounds__(THREADS)
    survey(const T* __restrict__ indices, uint* __restrict__ state, const uint* counter, GroupingParams planned) {
  const GroupingParams p = with_live_count(counter, planned);
  constexpr uint REGIONS = 4096;  // that can be told apart

  __shared__ uint touched[REGIONS / 32];
  __shared__ uint regions;

  const uint thread = threadIdx.x;
  for (uint i = thread; i < REGIONS / 32; i += THREADS) touched[i] = 0;
  if (thread == 0) regions = 0;
  __syncthreads();

  // 1. Count the regions.
#pragma unroll
  for (uint i = 0; i < SCATTER_WINDOW / THREADS; ++i) {
    const uint index = indices[min(p.count / 2 + i * THREADS + thread, max(p.count, 1u) - 1)];
    const uint region = (index >> p.region_bits) % REGIONS;
    if ((atomicOr(&touched[region / 32], 1u << region % 32) >> region % 32) % 2 == 0) atomicAdd(&regions, 1u);
  }
  __syncthreads();

  // 2. Leave the state that the sort's own survey would.
  if (thread != 0) return;
  state[STATE_PASSES] = p.count >= p.least_count && regions >= p.least_regions ? 1u << p.shift / 8 : 0;
  state[STATE_OFFSET] = p.shift % 8;
  state[STATE_RELAYED] = 0;
  state[STATE_CUT] = MOST_PASSES;
}

}  // namespace kernels::scatter
