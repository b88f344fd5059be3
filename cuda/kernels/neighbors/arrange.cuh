// Neighbours, before the tuned search: copies the points into sorted order, each with its index.
// Instances: <f32|f64>
#include "common/cells.cuh"

namespace kernels::neighbors {

template <class T>
__global__ void arrange(const T* __restrict__ points, const uint* __restrict__ order, Record<T>* __restrict__ records,
                        NeighborsParams p) {
  const uint i = group_index() * NEIGHBORS_GRID_THREADS + threadIdx.x;
  if (i >= p.count + NEIGHBORS_PADDING) return;

  // 1. Fetch the point. The padding repeats the last.
  const uint index = order[min(i, p.count - 1)];
  records[i] = {load_point(points, index), index};
}

}  // namespace kernels::neighbors
