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

// The sum of the totals of the subgroups below `end`. The last lane of each gives its total.
// Differs: adding across a warp is one instruction, so each lane reads just one of the totals.
template <uint THREADS>
__device__ uint sum_of_subgroups(uint total, uint end) {
  __shared__ uint subgroup_counts[THREADS / SUBGROUP_WIDTH];
  if (lane_index() == SUBGROUP_WIDTH - 1) subgroup_counts[subgroup_index()] = total;
  __syncthreads();
  return subgroup_sum(lane_index() < end ? subgroup_counts[lane_index()] : 0);
}

// The sum of all threads' counts, and of those of the threads before this one. Put a barrier between two calls.
template <uint THREADS>
__device__ uint workgroup_sum(uint count) {
  return sum_of_subgroups<THREADS>(subgroup_sum(count), THREADS / SUBGROUP_WIDTH);
}

template <uint THREADS>
__device__ uint workgroup_exclusive_sum(uint count) {
  const uint inclusive = subgroup_inclusive_sum(count);
  return inclusive - count + sum_of_subgroups<THREADS>(inclusive, subgroup_index());
}

}  // namespace kernels

#endif
