// The second half of reduce-then-scan: each tile is scanned from its carry, in an order that never varies.
// Removes: one of four trips through memory, and most barriers. Remains: three trips, where a copy makes two.
// Instances: <u32|u64|f32|f64, OP_SUM>
// Instances: <i32|u32|i64|u64|f32|f64, OP_MIN|OP_MAX>
#include "common/subgroup.cuh"
#include "params/ladders.h"
#include "scan/padding.cuh"

namespace kernels::scan {

template <class T, uint OP>
__global__ void from_carries(const T* source, const T* carries, T* prefix, uint count, uint exclusive) {
  constexpr uint TILE = LADDER_THREADS * LADDER_RUN;
  __shared__ T tile[TILE + TILE / LADDER_BANKS];
  __shared__ T totals[LADDER_THREADS / SUBGROUP_WIDTH];
  const uint first = group_index() * TILE, run = threadIdx.x * LADDER_RUN;

  // 1. Load the tile a row at a time, so that the loads coalesce.
#pragma unroll
  for (uint k = 0; k < LADDER_RUN; ++k) {
    const uint i = k * LADDER_THREADS + threadIdx.x;
    tile[padded(i)] = first + i < count ? source[first + i] : identity<T, OP>();
  }
  T before = first > 0 && first < count ? carries[group_index()] : identity<T, OP>();
  __syncthreads();

  // 2. Each thread totals a run of consecutive elements, and each subgroup scans those totals.
  T total = tile[padded(run)];
  for (uint k = 1; k < LADDER_RUN; ++k) total = combine<OP>(total, tile[padded(run + k)]);
  total = subgroup_inclusive_scan<OP>(total);
  // Differs: CUDA names the lanes that take part; in GLSL they are the active ones.
  const T lower_lanes = __shfl_up_sync(ALL_LANES, total, 1);
  if (lane_index() == SUBGROUP_WIDTH - 1) totals[subgroup_index()] = total;
  __syncthreads();

  // 3. Scan the run serially, starting from all that comes before it.
  for (uint s = 0; s < subgroup_index(); ++s) before = combine<OP>(before, totals[s]);
  if (lane_index() > 0) before = combine<OP>(before, lower_lanes);
  for (uint k = 0; k < LADDER_RUN; ++k) {
    const T after = combine<OP>(before, tile[padded(run + k)]);
    tile[padded(run + k)] = exclusive != 0 ? before : after;
    before = after;
  }
  __syncthreads();

  // 4. Store the tile a row at a time.
  for (uint i = threadIdx.x; i < TILE && first + i < count; i += LADDER_THREADS) {
    prefix[first + i] = tile[padded(i)];
  }
}

}  // namespace kernels::scan
