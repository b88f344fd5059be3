// Neighbours, after the sort: finds where each bucket starts among the sorted points. One more entry ends the last.
// Instances: <u32>
#include "common/types.cuh"
#include "params/neighbors.h"

namespace kernels::neighbors {

template <class T>
__global__ void starts(const T* __restrict__ keys, T* __restrict__ starts, NeighborsParams p) {
  const uint bucket = group_index() * NEIGHBORS_GRID_THREADS + threadIdx.x;
  if (bucket > p.buckets) return;

  // 1. Search for the first key that is not below the bucket. Buckets beyond the last key need no search.
  uint low = keys[p.count - 1] < bucket ? p.count : 0;
  uint high = p.count;
  while (low < high) {
    const uint middle = low + (high - low) / 2;
    if (keys[middle] < bucket) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  starts[bucket] = low;
}

}  // namespace kernels::neighbors
