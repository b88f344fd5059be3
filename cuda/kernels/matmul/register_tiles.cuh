// Each thread keeps a block of sums in registers, so a column and a row of numbers serve a whole block of products.
// Removes: most loads from shared memory. Remains: all threads wait for each tile's loads, which are small.
// Instances: <f32|f64>
#include "matmul/tiles.cuh"

namespace kernels::matmul {

template <class T>
__global__ void register_tiles(const T* left, const T* right, T* product, MatmulParams p) {
  constexpr uint BLOCK = 32 / sizeof(T);  // sums along each side of a thread's block
  constexpr uint SIDE = MATMUL_SIDE * BLOCK;
  constexpr uint DEPTH = 8;

  __shared__ T left_tile[SIDE][DEPTH];
  __shared__ T right_tile[DEPTH][SIDE];

  // 1. Find this thread's block. Its rows and its columns lie MATMUL_SIDE apart, which keeps the banks apart.
  const Tile tile = find_tile(p, group_index(), SIDE, SIDE);
  if (tile.slice != 0) return;
  const uint y = threadIdx.x / MATMUL_SIDE, x = threadIdx.x % MATMUL_SIDE;
  T sums[BLOCK * BLOCK];
#pragma unroll
  for (uint s = 0; s < BLOCK * BLOCK; ++s) sums[s] = 0;

  for (uint first = 0; first < p.depth; first += DEPTH) {
    // 2. Load a strip of each matrix. Outside the matrices they are zero.
#pragma unroll
    for (uint n = 0; n < SIDE * DEPTH / MATMUL_THREADS; ++n) {
      const uint i = n * MATMUL_THREADS + threadIdx.x;
      const uint row = tile.top + i / DEPTH, left_k = first + i % DEPTH;
      const uint column = tile.left + i % SIDE, right_k = first + i / SIDE;
      left_tile[i / DEPTH][i % DEPTH] = row < p.rows && left_k < p.depth ? left[row * p.left_pitch + left_k] : T(0);
      right_tile[i / SIDE][i % SIDE] =
          column < p.columns && right_k < p.depth ? right[right_k * p.right_pitch + column] : T(0);
    }
    __syncthreads();

    // 3. Add the outer product of a column of one strip and a row of the other.
    for (uint k = 0; k < DEPTH; ++k) {
      T down[BLOCK];
      T across[BLOCK];
#pragma unroll
      for (uint b = 0; b < BLOCK; ++b) {
        down[b] = left_tile[b * MATMUL_SIDE + y][k];
        across[b] = right_tile[k][b * MATMUL_SIDE + x];
      }
#pragma unroll
      for (uint s = 0; s < BLOCK * BLOCK; ++s) sums[s] = fma(down[s / BLOCK], across[s % BLOCK], sums[s]);
    }
    __syncthreads();
  }

  // 4. Store the block.
#pragma unroll
  for (uint s = 0; s < BLOCK * BLOCK; ++s) {
    const uint row = tile.top + s / BLOCK * MATMUL_SIDE + y, column = tile.left + s % BLOCK * MATMUL_SIDE + x;
    if (row < p.rows && column < p.columns) product[row * p.columns + column] = sums[s];
  }
}

}  // namespace kernels::matmul
