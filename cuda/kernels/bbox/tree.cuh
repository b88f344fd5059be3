// Bounding box as a reduction whose element is a box: a thread a point, then a tree in shared memory. The two corners
// that a workgroup writes are points for the next launch.
// Remains: one load for each thread, and then a barrier at every level of the tree.
// Instances: <f32|f64>
#include "common/points.cuh"
#include "params/bbox.h"

namespace kernels::bbox {

template <class T>
__global__ void tree(const T* points, T* corners, BboxParams p) {
  __shared__ Box<T> boxes[BBOX_PLAIN_THREADS];
  const uint thread = threadIdx.x;
  const uint i = group_index() * BBOX_PLAIN_THREADS + thread;

  // 1. A point is a box of no size.
  Box<T> box = empty_box<T>();
  if (i < p.count) {
    const Point<T> point{{points[3 * i], points[3 * i + 1], points[3 * i + 2]}};
    box = {point, point};
  }
  boxes[thread] = box;
  __syncthreads();

  // 2. Merge the upper half into the lower, until one box is left.
  for (uint stride = BBOX_PLAIN_THREADS / 2; stride > 0; stride /= 2) {
    if (thread < stride) boxes[thread] = merge(boxes[thread], boxes[thread + stride]);
    __syncthreads();
  }

  // 3. Write its corners.
  if (thread < 3 && group_index() < p.groups) {
    corners[6 * group_index() + thread] = boxes[0].low[thread];
    corners[6 * group_index() + 3 + thread] = boxes[0].high[thread];
  }
}

}  // namespace kernels::bbox
