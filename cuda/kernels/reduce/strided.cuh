// Reduce a tile in shared memory, with consecutive threads working on elements ever farther apart.
// Removes: divergence. Remains: bank conflicts, since a subgroup's elements crowd into ever fewer banks.
// Instances: <u32|u64|f32|f64, OP_SUM>
// Instances: <i32|u32|i64|u64|f32|f64, OP_MIN|OP_MAX>
#include "common/operators.cuh"
#include "params/ladders.h"

namespace kernels::reduce {

template <class T, uint OP>
__global__ void strided(const T* source, T* totals, uint count) {
  __shared__ T partial[LADDER_THREADS];
  const uint thread = threadIdx.x;
  const uint first = group_index() * LADDER_THREADS;

  // 1. Load an element a thread, and pad the last tile with the identity.
  partial[thread] = first + thread < count ? source[first + thread] : identity<T, OP>();
  __syncthreads();

  // 2. The lowest threads combine pairs that lie a stride apart.
#pragma unroll
  for (uint stride = 1; stride < LADDER_THREADS; stride *= 2) {
    const uint i = 2 * stride * thread;
    if (i < LADDER_THREADS) partial[i] = combine<OP>(partial[i], partial[i + stride]);
    __syncthreads();
  }

  // 3. Write the tile's total, for the next pass to reduce.
  if (thread == 0 && first < count) totals[group_index()] = partial[0];
}

}  // namespace kernels::reduce
