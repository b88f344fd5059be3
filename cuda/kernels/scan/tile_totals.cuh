// The first half of reduce-then-scan: the total of each tile, and nothing else.
// Removes: the prefixes that other scans write now and correct later. Remains: the second half reads the tile again.
// Instances: <u32|u64|f32|f64, OP_SUM>
// Instances: <i32|u32|i64|u64|f32|f64, OP_MIN|OP_MAX>
#include "common/collectives.cuh"
#include "params/ladders.h"

namespace kernels::scan {

template <class T, uint OP>
__global__ void tile_totals(const T* source, T* totals, uint count) {
  constexpr uint TILE = LADDER_THREADS * LADDER_RUN;
  const uint first = group_index() * TILE;

  // 1. Each thread combines a few elements, a workgroup's width apart.
  T total = identity<T, OP>();
#pragma unroll
  for (uint k = 0; k < LADDER_RUN; ++k) {
    const uint i = first + k * LADDER_THREADS + threadIdx.x;
    total = combine<OP>(total, i < count ? source[i] : identity<T, OP>());
  }

  // 2. The workgroup combines its threads' totals.
  // Differs: the size of the workgroup is a template argument.
  total = workgroup_reduce<OP, LADDER_THREADS>(total);
  if (threadIdx.x == 0 && first < count) totals[group_index()] = total;
}

}  // namespace kernels::scan
