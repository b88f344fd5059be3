// One level of a reduction tree in global memory: each pass halves the array.
// Removes: the serial loop. Remains: a pass for every level, each through global memory.
// Instances: <u32|u64|f32|f64, OP_SUM>
// Instances: <i32|u32|i64|u64|f32|f64, OP_MIN|OP_MAX>
#include "common/operators.cuh"
#include "params/ladders.h"

namespace kernels::reduce {

template <class T, uint OP>
__global__ void global_tree(const T* source, T* totals, uint count) {
  // 1. Find this thread's element of the lower half.
  const uint i = group_index() * LADDER_THREADS + threadIdx.x;
  const uint middle = (count + 1) / 2;
  if (i >= middle) return;

  // 2. Fold its partner in the upper half onto it. An odd count leaves one element without a partner.
  totals[i] = i + middle < count ? combine<OP>(source[i], source[i + middle]) : source[i];
}

}  // namespace kernels::reduce
