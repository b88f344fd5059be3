// What the lanes of one subgroup compute together. Every lane must make each call.
#ifndef TWINBENCH_COMMON_SUBGROUP_CUH
#define TWINBENCH_COMMON_SUBGROUP_CUH

#include "common/operators.cuh"

namespace kernels {

__device__ inline uint lane_index() { return threadIdx.x % SUBGROUP_WIDTH; }
__device__ inline uint subgroup_index() { return threadIdx.x / SUBGROUP_WIDTH; }

// Differs: a ballot is one word.
using LaneMask = uint;
__device__ inline uint count_lanes(LaneMask mask) { return __popc(mask); }
__device__ inline uint count_lower_lanes(LaneMask mask) { return __popc(mask & ((1u << lane_index()) - 1)); }
__device__ inline uint last_lane(LaneMask mask) { return 31 - __clz(mask); }

// For a number that all lanes have. Its twin tells the Vulkan driver so.
__device__ inline uint uniformly(uint x) { return x; }

// Orders the subgroup's accesses to shared memory.
__device__ inline void subgroup_barrier() { __syncwarp(); }

// Spelt out in shuffles, so that floats are combined in the same order in both APIs.
template <uint OP, class T>
__device__ T subgroup_reduce(T x) {
#pragma unroll
  for (uint stride = 1; stride < SUBGROUP_WIDTH; stride *= 2) x = combine<OP>(x, __shfl_xor_sync(ALL_LANES, x, stride));
  return x;
}

template <uint OP, class T>
__device__ T subgroup_inclusive_scan(T x) {
#pragma unroll
  for (uint stride = 1; stride < SUBGROUP_WIDTH; stride *= 2) {
    const T lower = __shfl_up_sync(ALL_LANES, x, stride);
    // Differs: a lane with none that far below gets its own value back, which changes no minimum or maximum.
    if (OP != OP_SUM || lane_index() >= stride) x = combine<OP>(lower, x);
  }
  return x;
}

// The same for counts, whatever `T` is.
// Differs: the sum is built in only from sm_80 on.
__device__ inline uint subgroup_sum(uint x) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(ALL_LANES, x);
#else
  return subgroup_reduce<OP_SUM>(x);
#endif
}
__device__ inline uint subgroup_inclusive_sum(uint x) { return subgroup_inclusive_scan<OP_SUM>(x); }

}  // namespace kernels

#endif
