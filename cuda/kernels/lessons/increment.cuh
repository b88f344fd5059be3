// Many threads add 1 to a few counters.
// Without ATOMIC it is wrong on purpose, but stays in bounds and ends.
// Instances: <u32, 0|1>
#include "common/types.cuh"
#include "params/lessons.h"

namespace kernels::lessons {

template <class T, uint ATOMIC>
__global__ void increment(T* counters, CounterParams p) {
  const uint i = group_index() * LESSON_THREADS + threadIdx.x;
  if (i >= p.count) return;

  // 1. Read, add and write: as one indivisible step, or as three.
  if (ATOMIC != 0) {
    atomicAdd(&counters[i % p.counters], 1u);
  } else {
    counters[i % p.counters] += 1;
  }
}

}  // namespace kernels::lessons
