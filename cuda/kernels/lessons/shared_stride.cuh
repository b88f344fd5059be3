// The 32 threads of a warp read shared memory `stride` words apart. With a stride of 0 they all read one word.
// Instances: <u32>
#include "common/types.cuh"
#include "params/lessons.h"

namespace kernels::lessons {

template <class T>
__global__ void shared_stride(T* results, BankParams p) {
  __shared__ T tile[BANK_TILE];
  const uint thread = threadIdx.x;

  // 1. Each word names the next one in its own bank, so the pattern of banks never changes.
  for (uint i = thread; i < BANK_TILE; i += LESSON_THREADS) tile[i] = (i + WARP) % BANK_TILE;
  __syncthreads();

  // 2. Read, over and over.
  T at = thread % WARP * p.stride;
  for (uint r = 0; r < p.rounds; ++r) at = tile[at];
  results[group_index() * LESSON_THREADS + thread] = at;
}

}  // namespace kernels::lessons
