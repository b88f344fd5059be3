// Reduce a tile in shared memory, with consecutive threads working on consecutive elements.
// Removes: bank conflicts. Remains: a barrier, and a trip through shared memory, for every level.
// Instances: <u32|u64|f32|f64, OP_SUM>
// Instances: <i32|u32|i64|u64|f32|f64, OP_MIN|OP_MAX>
#include "common/operators.cuh"
#include "params/ladders.h"

namespace kernels::reduce {

template <class T, uint OP>
__global__ void sequential(const T* source, T* totals, uint count) {
  __shared__ T partial[LADDER_THREADS];
  const uint thread = threadIdx.x;
  const uint first = group_index() * LADDER_THREADS;

  // 1. Load an element a thread, and pad the last tile with the identity.
  partial[thread] = first + thread < count ? source[first + thread] : identity<T, OP>();
  __syncthreads();

  // 2. Fold the upper half onto the lower, until one element is left.
#pragma unroll
  for (uint stride = LADDER_THREADS / 2; stride > 0; stride /= 2) {
    if (thread < stride) partial[thread] = combine<OP>(partial[thread], partial[thread + stride]);
    __syncthreads();
  }

  // 3. Write the tile's total, for the next pass to reduce.
  if (thread == 0 && first < count) totals[group_index()] = partial[0];
}

}  // namespace kernels::reduce
