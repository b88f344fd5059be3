// Many threads add floats to a few totals. None is lost, but they arrive in any order.
// Instances: <f32>
#include "common/types.cuh"
#include "params/lessons.h"

namespace kernels::lessons {

template <class T>
__global__ void float_atomics(const T* values, T* totals, CounterParams p) {
  const uint i = group_index() * LESSON_THREADS + threadIdx.x;
  if (i >= p.count) return;

  // 1. Add atomically.
  // Differs: core Vulkan has no float atomics, so the shader swaps in the new bits if the old ones are still there.
  atomicAdd(&totals[i % p.counters], values[i]);
}

}  // namespace kernels::lessons
