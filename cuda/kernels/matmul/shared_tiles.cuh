// A workgroup loads a square of each matrix into shared memory, where all its threads use it.
// Removes: most loads from global memory. Remains: two loads from shared memory for each multiplication.
// Instances: <f32|f64>
#include "matmul/tiles.cuh"

namespace kernels::matmul {

template <class T>
__global__ void shared_tiles(const T* left, const T* right, T* product, MatmulParams p) {
  __shared__ T left_tile[MATMUL_SIDE][MATMUL_SIDE];
  __shared__ T right_tile[MATMUL_SIDE][MATMUL_SIDE];

  // 1. Find this thread's element.
  const Tile tile = find_tile(p, group_index(), MATMUL_SIDE, MATMUL_SIDE);
  if (tile.slice != 0) return;
  const uint y = threadIdx.x / MATMUL_SIDE, x = threadIdx.x % MATMUL_SIDE;
  const uint row = tile.top + y, column = tile.left + x;

  T sum = 0;
  for (uint first = 0; first < p.depth; first += MATMUL_SIDE) {
    // 2. Load the squares, an element of each to a thread. Outside the matrices they are zero.
    left_tile[y][x] = row < p.rows && first + x < p.depth ? left[row * p.left_pitch + first + x] : T(0);
    right_tile[y][x] = first + y < p.depth && column < p.columns ? right[(first + y) * p.right_pitch + column] : T(0);
    __syncthreads();

    // 3. Multiply them.
#pragma unroll
    for (uint k = 0; k < MATMUL_SIDE; ++k) sum = fma(left_tile[y][k], right_tile[k][x], sum);
    __syncthreads();
  }
  if (row < p.rows && column < p.columns) product[row * p.columns + column] = sum;
}

}  // namespace kernels::matmul
