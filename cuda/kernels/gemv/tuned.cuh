// Matrix times vector. A team of 1 to THREADS lanes reads ROWS rows side by side, so one load of the vector serves them
// all. Long rows are cut into chunks, each with a workgroup and a partial sum of its own.
// Removes: scattered reads, and idle threads on tall or wide shapes. Remains: memory bandwidth.
// Instances: <f32|f64, GEMV_THREADS, GEMV_ROWS, GEMV_VECTORS, 0|1>
#include "common/pointers.cuh"
#include "common/subgroup.cuh"
#include "params/gemv.h"

namespace kernels::gemv {

template <class T>
__device__ T dot_product(const Vector<T>& a, const Vector<T>& b) {
  T sum = a[0] * b[0];
#pragma unroll
  for (uint e = 1; e < VECTOR_SIZE<T>; ++e) sum = fma(a[e], b[e], sum);
  return sum;
}

// A lane's share of the `lanes * VECTOR_SIZE` elements from `at` on. If `ragged`, those from `width` on are zero.
template <uint ALIGNED, class T>
__device__ Vector<T> fetch(const T* row, uint at, uint lane, uint lanes, uint width, bool ragged) {
  Vector<T> x{};
  if (ALIGNED != 0) {
    if (!ragged || at + lane * VECTOR_SIZE<T> < width) x = load_vector(row, at + lane * VECTOR_SIZE<T>);
  } else {
#pragma unroll
    for (uint e = 0; e < VECTOR_SIZE<T>; ++e) {
      if (!ragged || at + e * lanes + lane < width) x[e] = row[at + e * lanes + lane];
    }
  }
  return x;
}

template <uint VECTORS, uint ALIGNED, class T, uint ROWS>
__device__ __forceinline__ void accumulate(T (&sums)[ROWS], const T* (&rows)[ROWS], const T* chunk, uint at, uint lane,
                                           uint lanes, uint width, bool ragged) {
  Vector<T> x[VECTORS], m[VECTORS * ROWS];
#pragma unroll
  for (uint v = 0; v < VECTORS; ++v) {
    const uint column = at + v * lanes * VECTOR_SIZE<T>;
    x[v] = fetch<ALIGNED>(chunk, column, lane, lanes, width, ragged);
#pragma unroll
    for (uint r = 0; r < ROWS; ++r) m[v * ROWS + r] = fetch<ALIGNED>(rows[r], column, lane, lanes, width, ragged);
  }
#pragma unroll
  for (uint v = 0; v < VECTORS; ++v) {
#pragma unroll
    for (uint r = 0; r < ROWS; ++r) sums[r] = combine<OP_SUM>(sums[r], dot_product(m[v * ROWS + r], x[v]));
  }
}

// ALIGNED: every row starts at a multiple of 16 bytes.
template <class T, uint THREADS, uint ROWS, uint VECTORS, uint ALIGNED>
__global__ void __launch_bounds__(THREADS) tuned(const T* __restrict__ matrix, const T* __restrict__ factors,
                                                 T* __restrict__ partials, T* __restrict__ ones, GemvParams p) {
  constexpr uint SUBGROUPS = THREADS / SUBGROUP_WIDTH;
  __shared__ T parts[ROWS * SUBGROUPS];
  const uint thread = threadIdx.x;
  const uint lane = thread & (p.lanes - 1);
  const uint teams = THREADS / p.lanes;
  const uint chunk_index = group_index() % p.chunks;
  const uint64_t first_row = uint64_t(group_index() / p.chunks) * teams * ROWS + thread / p.lanes;
  const uint64_t first_column = uint64_t(chunk_index) * p.chunk;
  const uint width = valid_in_tile(p.columns, first_column, p.chunk);

  // 1. Find the rows. Those past the end repeat the last, and are not stored.
  const T* rows[ROWS];
  T sums[ROWS];
#pragma unroll
  for (uint r = 0; r < ROWS; ++r) {
    rows[r] = matrix + min(first_row + r * teams, p.rows - 1) * p.columns + first_column;
    sums[r] = T(0);
  }

  // 2. Walk along the chunk; only the last stretch checks its bounds.
  const T* chunk = factors + first_column;
  const uint stretch = p.lanes * VECTOR_SIZE<T> * VECTORS;
  uint at = 0;
  for (; at + stretch <= width; at += stretch) {
    accumulate<VECTORS, ALIGNED>(sums, rows, chunk, at, lane, p.lanes, width, false);
  }
  if (at < width) accumulate<VECTORS, ALIGNED>(sums, rows, chunk, at, lane, p.lanes, width, true);

  // 3. Add up the team's lanes within each subgroup.
  for (uint offset = 1; offset < min(p.lanes, SUBGROUP_WIDTH); offset *= 2) {
#pragma unroll
    for (uint r = 0; r < ROWS; ++r) sums[r] = combine<OP_SUM>(sums[r], __shfl_xor_sync(ALL_LANES, sums[r], offset));
  }

  // 4. A team of several subgroups meets in shared memory.
  if (p.lanes > SUBGROUP_WIDTH) {
    const uint subgroup = subgroup_index();
    if (lane_index() == 0) {
#pragma unroll
      for (uint r = 0; r < ROWS; ++r) parts[r * SUBGROUPS + subgroup] = sums[r];
    }
    __syncthreads();
    for (uint other = 1; lane == 0 && other < p.lanes / SUBGROUP_WIDTH; ++other) {
#pragma unroll
      for (uint r = 0; r < ROWS; ++r) sums[r] = combine<OP_SUM>(sums[r], parts[r * SUBGROUPS + subgroup + other]);
    }
  }

  // 5. The team's first lane stores. Partial sums need a vector of ones for the launch that adds them up.
  if (p.chunks > 1 && first_row == 0 && lane == 0) ones[chunk_index] = T(1);
#pragma unroll
  for (uint r = 0; r < ROWS; ++r) {
    const uint64_t row = first_row + r * teams;
    if (lane == 0 && row < p.rows) partials[row * p.chunks + chunk_index] = sums[r];
  }
}

}  // namespace kernels::gemv
