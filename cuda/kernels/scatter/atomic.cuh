// Scatter, a thread a value, each adding atomically in global memory.
// Remains: repeated indices go one at a time, and floats are added in another order on every run.
// Instances: <u32|u64|f32|f64, 1|2>
#include "common/indices.cuh"

namespace kernels::scatter {

// Differs: CUDA's atomics are overloaded for these types alone.
__device__ inline float exchange(float* target, float x) { return atomicExch(target, x); }
__device__ inline double exchange(double* target, double x) {
  return __longlong_as_double(atomicExch(reinterpret_cast<unsigned long long*>(target), __double_as_longlong(x)));
}

template <class T, uint INDEX_WORDS>
__global__ void atomic(const T* values, const uint* indices, T* result, uint* refused, IndexedParams p) {
  const uint i = group_index() * INDEXED_THREADS + threadIdx.x;
  if (i >= p.count) return;

  // 1. Read the index, and report one that is out of range.
  const uint64_t index = INDEX_WORDS == 1 ? indices[i] : join(indices[2 * i], indices[2 * i + 1]);
  if (index >= p.limit) {
    atomicOr(&refused[0], 1);
    return;
  }

  // 2. Add. Core Vulkan has no float atomics, and CUDA's flush subnormals, so a float takes the sum out, adds to it and
  // puts it back, then carries on with whatever that displaced. Unlike compare-and-swap, no addition is ever wasted.
  if constexpr (IS_FLOAT<T>) {
    T carried = values[i];
    while (carried != 0) {
      const T sum = exchange(&result[uint(index)], T(0)) + carried;
      carried = exchange(&result[uint(index)], sum);
    }
  } else {
    atomic_add(&result[uint(index)], values[i]);
  }
}

}  // namespace kernels::scatter
