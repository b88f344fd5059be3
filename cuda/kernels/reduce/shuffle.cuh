// Reduce a tile in registers, which the lanes of a subgroup can read from each other.
// Removes: all barriers but one. Remains: one small load a thread, too few in flight to keep memory busy.
// Instances: <u32|u64|f32|f64, OP_SUM>
// Instances: <i32|u32|i64|u64|f32|f64, OP_MIN|OP_MAX>
#include "common/subgroup.cuh"
#include "params/ladders.h"

namespace kernels::reduce {

template <class T, uint OP>
__global__ void shuffle(const T* source, T* totals, uint count) {
  constexpr uint SUBGROUPS = LADDER_THREADS / SUBGROUP_WIDTH;
  __shared__ T partial[SUBGROUPS];
  const uint first = group_index() * LADDER_THREADS;

  // 1. Load an element a thread, and pad the last tile with the identity.
  T total = first + threadIdx.x < count ? source[first + threadIdx.x] : identity<T, OP>();

  // 2. Fold each subgroup's upper lanes onto its lower ones.
#pragma unroll
  for (uint stride = SUBGROUP_WIDTH / 2; stride > 0; stride /= 2) {
    // Differs: CUDA names the lanes that take part; in GLSL they are the active ones.
    total = combine<OP>(total, __shfl_down_sync(ALL_LANES, total, stride));
  }
  if (lane_index() == 0) partial[subgroup_index()] = total;
  __syncthreads();

  // 3. One thread combines the subgroups' totals, and writes the tile's.
  if (threadIdx.x == 0 && first < count) {
    total = partial[0];
    for (uint i = 1; i < SUBGROUPS; ++i) total = combine<OP>(total, partial[i]);
    totals[group_index()] = total;
  }
}

}  // namespace kernels::reduce
