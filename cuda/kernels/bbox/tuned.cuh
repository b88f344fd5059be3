// Bounding box as the generic reduction, over points of three numbers. Three 16-byte loads bring a thread whole points.
// The two corners that a workgroup writes are points for the second launch.
// Removes: loads of one number at a stride of three, and most of the tree. Remains: memory bandwidth.
// Instances: <f32|f64, BBOX_THREADS, BBOX_VECTORS>
#include "common/collectives.cuh"
#include "common/fold.cuh"
#include "common/points.cuh"
#include "params/bbox.h"

namespace kernels::bbox {

template <class T>
struct Boxes {
  using Total = Box<T>;
  static constexpr uint WIDTH = 3;
  static __device__ Box<T> neutral() { return empty_box<T>(); }
  // Differs: the shader finds `merge` of boxes by its name.
  static __device__ Box<T> merge(Box<T> a, Box<T> b) { return kernels::merge(a, b); }
  static __device__ Box<T> total_of(const T (&numbers)[WIDTH]) {
    const Point<T> point{{numbers[0], numbers[1], numbers[2]}};
    return {point, point};
  }
};

template <class T, uint THREADS, uint VECTORS>
__global__ void __launch_bounds__(THREADS) tuned(const T* __restrict__ points, T* __restrict__ corners, BboxParams p) {
  const uint group = group_index();
  if (group >= p.groups) return;

  // 1. Fold this workgroup's share.
  const Box<T> box = fold_share<Boxes<T>, THREADS, VECTORS>(points, p.count, group, p.groups);

  // 2. Fold the threads, an axis at a time.
#pragma unroll
  for (uint axis = 0; axis < 3; ++axis) {
    const T low = workgroup_reduce<OP_MIN, THREADS>(box.low[axis]);
    const T high = workgroup_reduce<OP_MAX, THREADS>(box.high[axis]);
    if (threadIdx.x == 0) {
      corners[6 * group + axis] = low;
      corners[6 * group + 3 + axis] = high;
    }
  }
}

}  // namespace kernels::bbox
