// Writes a ring: each word holds the index of the word `step` further on. With no step, each holds its own.
// Instances: <u32>
#include "common/types.cuh"
#include "params/lessons.h"

namespace kernels::lessons {

template <class T>
__global__ void ring(T* words, RingParams p) {
  const uint i = group_index() * LESSON_THREADS + threadIdx.x;

  // 1. Name the next word.
  if (i < p.count) words[i] = (i + p.step) & (p.count - 1);
}

}  // namespace kernels::lessons
