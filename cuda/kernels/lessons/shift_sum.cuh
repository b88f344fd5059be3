// Each thread adds the value of the thread `shift` further on, through shared memory.
// Without BARRIER it is wrong on purpose, but stays in bounds and ends.
// Instances: <u32, 0|1>
#include "common/types.cuh"
#include "params/lessons.h"

namespace kernels::lessons {

template <class T, uint BARRIER>
__global__ void shift_sum(const T* values, T* sums, ShiftParams p) {
  __shared__ T tile[LESSON_THREADS];
  const uint thread = threadIdx.x;
  const uint i = group_index() * LESSON_THREADS + thread;

  // 1. Clear the tile, so that a read that comes too early finds 0, not what an earlier workgroup left.
  tile[thread] = 0;
  __syncthreads();

  // 2. Share this thread's value.
  const T x = values[i];
  tile[thread] = x;
  if (BARRIER != 0) __syncthreads();

  // 3. Add another thread's.
  sums[i] = x + tile[(thread + p.shift) % LESSON_THREADS];
}

}  // namespace kernels::lessons
