// Histogram, a thread a value: each adds one to a counter in global memory.
// Remains: the whole device queues for a few counters, and equal values go one at a time.
// Instances: <u32|u64>
#include "common/types.cuh"
#include "params/histogram.h"

namespace kernels::histogram {

template <class T>
__global__ void atomic(const T* values, uint* counts, HistogramParams p) {
  const uint i = group_index() * HISTOGRAM_PLAIN_THREADS + threadIdx.x;
  if (i >= p.count) return;

  // 1. Count the value if it has a bin. Read as unsigned, a negative one has none.
  const T bin = values[i];
  if (bin < p.bins) atomicAdd(&counts[uint(bin)], 1);
}

}  // namespace kernels::histogram
