// Add, with a fixed grid that strides over the arrays.
// Removes: a thread for every element, and any limit on the grid. Remains: loads of one element at a time.
// Instances: <u32|u64|f32|f64>
#include "common/types.cuh"
#include "params/ladders.h"

namespace kernels::add {

template <class T>
__global__ void grid_stride(const T* a, const T* b, T* sum, uint count) {
  // 1. Find this thread's first element, and the width of the grid.
  const uint first = group_index() * LADDER_THREADS + threadIdx.x;
  const uint stride = group_count() * LADDER_THREADS;

  // 2. Step by the whole grid, so that neighbouring threads always touch neighbouring elements.
  for (uint i = first; i < count; i += stride) sum[i] = a[i] + b[i];
}

}  // namespace kernels::add
