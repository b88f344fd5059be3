// Add, with a thread for each element.
// Removes: the loop. Remains: a thread is started, and retired, for the sake of one addition.
// Instances: <u32|u64|f32|f64>
#include "common/types.cuh"
#include "params/ladders.h"

namespace kernels::add {

template <class T>
__global__ void per_element(const T* a, const T* b, T* sum, uint count) {
  // 1. Find this thread's element.
  const uint i = group_index() * LADDER_THREADS + threadIdx.x;

  // 2. Add, unless the last workgroup reaches past the end.
  if (i < count) sum[i] = a[i] + b[i];
}

}  // namespace kernels::add
