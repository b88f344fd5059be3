// Flags the first of each run of equal keys. Sorting has put equal keys side by side.
// Removes: comparing every key with every other. Remains: the flags take a trip through memory.
// Instances: <i32|u32|i64|u64|f32|f64>
#include "common/keys.cuh"
#include "params/ladders.h"

namespace kernels::unique {

template <class T>
__global__ void flag_firsts(const T* sorted, uint* flags, uint count) {
  // 1. Find this thread's key.
  const uint i = group_index() * LADDER_THREADS + threadIdx.x;
  if (i >= count) return;

  // 2. Compare it with the one before, in sort order: there the two zeros are equal, and so are all NaNs.
  flags[i] = uint(i == 0 || ordered(sorted[i]) != ordered(sorted[i - 1]));
}

}  // namespace kernels::unique
