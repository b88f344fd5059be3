// Joins tiles that were scanned apart: each takes in its carry, the total of all tiles before it.
// Removes: the limit of one tile. Remains: it reads and writes the whole array once more.
// Instances: <u32|u64|f32|f64, OP_SUM>
// Instances: <i32|u32|i64|u64|f32|f64, OP_MIN|OP_MAX>
#include "common/operators.cuh"
#include "params/ladders.h"

namespace kernels::scan {

template <class T, uint OP>
__global__ void add_carries(const T* carries, T* prefix, uint count, uint tile) {
  // 1. Find this workgroup's tile.
  const uint first = group_index() * tile;

  // 2. Put the carry before each of its prefixes.
  for (uint i = first + threadIdx.x; i < min(first + tile, count); i += LADDER_THREADS) {
    prefix[i] = combine<OP>(carries[group_index()], prefix[i]);
  }
}

}  // namespace kernels::scan
