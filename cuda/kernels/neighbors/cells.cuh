// Neighbours, a thread a point in the order given, visiting the cells around it one by one. It runs twice: to count,
// and once a scan has turned the counts into offsets, to FILL the lists.
// Remains: the threads of a subgroup look in unrelated cells, and every load and store is a scattered 4 bytes.
// Instances: <f32|f64, 0|1>
#include "common/cells.cuh"

namespace kernels::neighbors {

template <class T>
__device__ Point<T> point_at(uint i, const T* points) {
  return {{points[3 * i], points[3 * i + 1], points[3 * i + 2]}};
}

// `offsets` are the counts, unless FILL.
template <class T, uint FILL>
__global__ void cells(const T* points, const uint* order, const uint* starts, uint64_t* offsets, uint* indices,
                      const T* corners, NeighborsParams p, Metric<T> metric) {
  const uint i = group_index() * NEIGHBORS_GRID_THREADS + threadIdx.x;
  if (i >= p.count || (FILL != 0 && offsets[p.count] > p.room)) return;

  // 1. Find the cells within reach.
  const Point<T> point = point_at(i, points);
  const Grid<T> grid = make_grid(corners, metric, p);
  const Block block = block_around(point, grid, metric);

  // 2. Try every point in them.
  uint next = FILL != 0 ? uint(offsets[i]) : 0;
  for (uint z = 0; z < block.extent[2]; ++z) {
    for (uint y = 0; y < block.extent[1]; ++y) {
      for (uint x = 0; x < block.extent[0]; ++x) {
        const uint bucket = bucket_of(block.first[0] + x, block.first[1] + y, block.first[2] + z, grid, p);
        for (uint j = starts[bucket]; j < starts[bucket + 1]; ++j) {
          const uint other = order[j];
          if (other != i && within(point, point_at(other, points), metric)) {
            if (FILL != 0) indices[next] = other;
            ++next;
          }
        }
      }
    }
  }

  // 3. The counts follow a zero, so that their inclusive scan is the offsets.
  if (FILL == 0) offsets[i + 1] = next;
  if (FILL == 0 && i == 0) offsets[0] = 0;
}

}  // namespace kernels::neighbors
