// What the threads of one workgroup compute together. Every thread must make each call.
// Differs: THREADS, a multiple of the subgroup width, is a template argument.
#ifndef TWINBENCH_COMMON_COLLECTIVES_CUH
#define TWINBENCH_COMMON_COLLECTIVES_CUH

#include "common/subgroup.cuh"

namespace kernels {

// Every thread gets the workgroup's total, and in `before` that of the subgroups before its own.
template <uint OP, uint THREADS, class T>
__device__ T workgroup_reduce(T x, T& before) {
  __shared__ T subgroup_totals[THREADS / SUBGROUP_WIDTH];
  x = subgroup_reduce<OP>(x);
  if (lane_index() == 0) subgroup_totals[subgroup_index()] = x;
  __syncthreads();
  T total = identity<T, OP>();
  before = total;
#pragma unroll
  for (uint s = 0; s < THREADS / SUBGROUP_WIDTH; ++s) {
    if (s == subgroup_index()) before = total;
    total = combine<OP>(total, subgroup_totals[s]);
  }
  __syncthreads();
  return total;
}

template <uint OP, uint THREADS, class T>
__device__ T workgroup_reduce(T x) {
  T before;
  return workgroup_reduce<OP, THREADS>(x, before);
}

// The sum of all threads' counts. Put a barrier between two calls.
template <uint THREADS>
__device__ uint workgroup_sum(uint count) {
  __shared__ uint subgroup_counts[THREADS / SUBGROUP_WIDTH];
  count = subgroup_sum(count);
  if (lane_index() == 0) subgroup_counts[subgroup_index()] = count;
  __syncthreads();
  uint sum = 0;
#pragma unroll
  for (uint s = 0; s < THREADS / SUBGROUP_WIDTH; ++s) sum += subgroup_counts[s];
  return sum;
}

// The sum of the counts of the threads before this one. Put a barrier between two calls.
template <uint THREADS>
__device__ uint workgroup_exclusive_sum(uint count) {
  __shared__ uint subgroup_counts[THREADS / SUBGROUP_WIDTH];
  const uint inclusive = subgroup_inclusive_sum(count);
  if (lane_index() == SUBGROUP_WIDTH - 1) subgroup_counts[subgroup_index()] = inclusive;
  __syncthreads();
  uint before = inclusive - count;
#pragma unroll
  for (uint s = 0; s < THREADS / SUBGROUP_WIDTH; ++s) {
    if (s < subgroup_index()) before += subgroup_counts[s];
  }
  return before;
}

}  // namespace kernels

#endif
