// A stencil that reads every neighbour through the texture unit, which on early GPUs had the only cache.
// Removes: trips to memory, where global loads are not cached. Remains: each cell is fetched 3, 5 or 7 times.
// Instances: <f32|f64, 1|2|3>
#include "common/types.cuh"
#include "params/ladders.h"
#include "stencil/cells.cuh"

namespace kernels::stencil {

// A texel is one 32-bit word, so a double takes two.
// Differs: a texture is a parameter in CUDA, and a global in GLSL.
template <class T>
__device__ T fetch(cudaTextureObject_t source, uint i) {
  if constexpr (sizeof(T) == 4) {
    return __uint_as_float(tex1Dfetch<uint>(source, int(i)));
  } else {
    return __hiloint2double(int(tex1Dfetch<uint>(source, int(2 * i + 1))), int(tex1Dfetch<uint>(source, int(2 * i))));
  }
}

template <class T, uint RANK>
__global__ void texture_cache(cudaTextureObject_t source, T* result, Extents size, uint boundary, T centre,
                              T neighbour) {
  // 1. Find this thread's cell.
  const uint i = group_index() * LADDER_THREADS + threadIdx.x;
  const uint x = i % size.columns, y = i / size.columns % size.rows, z = i / size.columns / size.rows;
  if (z >= size.layers) return;

  // 2. Sum the neighbours on either side of it, along each axis.
  T around = T(0);
#pragma unroll
  for (uint axis = 0; axis < RANK; ++axis) {
    const uint dx = uint(axis == 0), dy = uint(axis == 1), dz = uint(axis == 2);
    const uint before = cell_index(x - dx, y - dy, z - dz, size, boundary);
    const uint after = cell_index(x + dx, y + dy, z + dz, size, boundary);
    if (before != NO_CELL) around += fetch<T>(source, before);
    if (after != NO_CELL) around += fetch<T>(source, after);
  }

  // 3. Blend them with the cell.
  result[i] = centre * fetch<T>(source, i) + neighbour * around;
}

}  // namespace kernels::stencil
