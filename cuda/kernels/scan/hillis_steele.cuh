// Scan a tile in shared memory after Hillis and Steele: every element takes in the one 1, 2, 4, ... places before it.
// Removes: the serial loop. Remains: n log n operations, where a serial scan needs n.
// Instances: <u32|u64|f32|f64, OP_SUM>
// Instances: <i32|u32|i64|u64|f32|f64, OP_MIN|OP_MAX>
#include "common/operators.cuh"
#include "params/ladders.h"

namespace kernels::scan {

template <class T, uint OP>
__global__ void hillis_steele(const T* source, T* prefix, T* totals, uint count, uint exclusive) {
  __shared__ T partial[LADDER_THREADS];
  const uint thread = threadIdx.x;
  const uint first = group_index() * LADDER_THREADS;

  // 1. Load an element a thread, and pad the last tile with the identity.
  T mine = first + thread < count ? source[first + thread] : identity<T, OP>();
  partial[thread] = mine;
  __syncthreads();

  // 2. Double the span that each element covers. All threads read before any writes.
  for (uint stride = 1; stride < LADDER_THREADS; stride *= 2) {
    if (thread >= stride) mine = combine<OP>(partial[thread - stride], mine);
    __syncthreads();
    partial[thread] = mine;
    __syncthreads();
  }

  // 3. Write the tile's total and its prefixes. An exclusive scan is the inclusive one moved up a place.
  if (thread == 0 && first < count) totals[group_index()] = partial[LADDER_THREADS - 1];
  if (exclusive != 0) mine = thread > 0 ? partial[thread - 1] : identity<T, OP>();
  if (first + thread < count) prefix[first + thread] = mine;
}

}  // namespace kernels::scan
