// Add, 16 bytes at a time.
// Removes: the cost of an instruction and an address for every four bytes. Remains: memory bandwidth.
// Instances: <u32|u64|f32|f64, ADD_THREADS, ADD_VECTORS>
#include "common/pointers.cuh"
#include "params/add.h"

namespace kernels::add {

template <class T, uint THREADS, uint VECTORS>
__global__ void __launch_bounds__(THREADS)
    tuned(const T* __restrict__ a, const T* __restrict__ b, T* __restrict__ sum, CountParams p) {
  constexpr uint ROW = THREADS * VECTOR_SIZE<T>;
  constexpr uint TILE = ROW * VECTORS;
  const uint64_t first = uint64_t(group_index()) * TILE;
  const uint valid = valid_in_tile(p.count, first, TILE);

  // 1. The last tile may be ragged, and goes an element at a time.
  if (valid < TILE) {
    for (uint i = threadIdx.x; i < valid; i += THREADS) sum[first + i] = a[first + i] + b[first + i];
    return;
  }

  // 2. Start every load before using any.
  const uint64_t mine = first + threadIdx.x * VECTOR_SIZE<T>;
  Vector<T> x[VECTORS], y[VECTORS];
#pragma unroll
  for (uint v = 0; v < VECTORS; ++v) {
    x[v] = load_vector(a + mine, v * ROW);
    y[v] = load_vector(b + mine, v * ROW);
  }

  // 3. Add and store.
#pragma unroll
  for (uint v = 0; v < VECTORS; ++v) {
    // Differs: CUDA's vectors have no arithmetic.
    for (uint e = 0; e < VECTOR_SIZE<T>; ++e) x[v][e] += y[v][e];
    store_vector(sum + mine, v * ROW, x[v]);
  }
}

}  // namespace kernels::add
