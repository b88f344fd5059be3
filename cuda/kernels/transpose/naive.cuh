// Transpose, with a thread for each element.
// Removes: the loops. Remains: neighbouring threads write a whole row apart, so each write is a transaction of its own.
// Instances: <u32|u64>
#include "common/types.cuh"
#include "params/ladders.h"

namespace kernels::transpose {

template <class T>
__global__ void naive(const T* source, T* transposed, Extents size) {
  // 1. Find this thread's element. Neighbouring threads read along a row.
  const uint i = group_index() * LADDER_THREADS + threadIdx.x;
  const uint column = i % size.columns, row = i / size.columns % size.rows, layer = i / size.columns / size.rows;

  // 2. Write it with its row and column swapped.
  if (layer < size.layers) transposed[(layer * size.columns + column) * size.rows + row] = source[i];
}

}  // namespace kernels::transpose
