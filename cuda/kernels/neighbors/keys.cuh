// Neighbours, first step: pairs each point with the bucket of its cell, for the sort.
// Instances: <f32|f64>
#include "common/cells.cuh"

namespace kernels::neighbors {

template <class T>
__global__ void keys(const T* __restrict__ points, const T* __restrict__ corners, uint* __restrict__ keys,
                     uint* __restrict__ order, NeighborsParams p, Metric<T> metric) {
  const uint i = group_index() * NEIGHBORS_GRID_THREADS + threadIdx.x;
  if (i >= p.count) return;

  // 1. Find the point's cell, and that cell's bucket.
  const Point<T> point = load_point(points, i);
  const Grid<T> grid = make_grid(corners, metric, p);
  const uint x = cell_of(point[0], metric), y = cell_of(point[1], metric), z = cell_of(point[2], metric);
  keys[i] = bucket_of(x, y, z, grid, p);
  order[i] = i;
}

}  // namespace kernels::neighbors
