// Reads a buffer of zeros and writes nothing, which empties L2 without leaving dirty lines in it.
// Instances: <u32>
#include "common/pointers.cuh"
#include "params/core.h"

namespace kernels::core {

template <class T>
__global__ void read(T* zeros, CountParams p) {
  const uint64_t first = uint64_t(group_index()) * CORE_TILE + threadIdx.x * 4;
  const uint valid = valid_in_tile(p.count, first, 4);

  // 1. The store never happens, but keeps the compiler from dropping the load.
  if (valid < 4) return;
  const Vector<T> x = load_vector(zeros + first, 0);
  if ((x[0] | x[1] | x[2] | x[3]) != 0) zeros[first] = 0;
}

}  // namespace kernels::core
