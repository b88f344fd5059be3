// A branch with equal work on either side. Only the choice of which threads go which way changes.
// Instances: <u32>
#include "common/types.cuh"
#include "params/lessons.h"

namespace kernels::lessons {

template <class T>
__global__ void branch(T* results, BranchParams p) {
  const uint thread = threadIdx.x;
  T x = thread + 1;

  // 1. Runs of `p.run` threads take the two sides in turn.
  if (thread / p.run % 2 == 0) {
    for (uint r = 0; r < p.rounds; ++r) x = (x ^ x >> 15) * BRANCH_LEFT;
  } else {
    for (uint r = 0; r < p.rounds; ++r) x = (x ^ x >> 13) * BRANCH_RIGHT;
  }

  // 2. The sides meet again.
  results[group_index() * LESSON_THREADS + thread] = x;
}

}  // namespace kernels::lessons
