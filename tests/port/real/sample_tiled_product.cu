// C = A * B, through tiles in shared memory.
#include <vector>

#include "sample_helpers.h"

template <int TILE>
__global__ void multiplyTiles(float* C, const float* A, const float* B, int rows, int inner, int columns) {
  __shared__ float left[TILE][TILE], right[TILE][TILE];
  const int tx = threadIdx.x, ty = threadIdx.y;
  const int row = blockIdx.y * TILE + ty, column = blockIdx.x * TILE + tx;
  float total = 0;
  for (int start = 0; start < inner; start += TILE) {
    left[ty][tx] = row < rows && start + tx < inner ? A[row * inner + start + tx] : 0;
    right[ty][tx] = column < columns && start + ty < inner ? B[(start + ty) * columns + column] : 0;
    __syncthreads();
#pragma unroll
    for (int k = 0; k < TILE; ++k) total += left[ty][k] * right[k][tx];
    __syncthreads();
  }
  if (row < rows && column < columns) C[row * columns + column] = total;
}

static void runProduct(int rows, int inner, int columns) {
  unsigned int bytesA = sizeof(float) * rows * inner, bytesB = sizeof(float) * inner * columns;
  std::vector<float> ones(rows * inner, 1.0f);
  float *d_A, *d_B, *d_C;
  checkCuda(cudaMalloc(reinterpret_cast<void**>(&d_A), bytesA));
  checkCuda(cudaMalloc(reinterpret_cast<void**>(&d_B), bytesB));
  checkCuda(cudaMalloc(reinterpret_cast<void**>(&d_C), rows * columns * sizeof(float)));
  checkCuda(cudaMemcpy(d_A, ones.data(), bytesA, cudaMemcpyHostToDevice));
  dim3 threads(16, 16);
  dim3 grid(divideUp(columns, threads.x), divideUp(rows, threads.y));
  multiplyTiles<16><<<grid, threads>>>(d_C, d_A, d_B, rows, inner, columns);
  checkCuda(cudaDeviceSynchronize());
}

int main(int argc, char** argv) {
  int rows = 70;
  if (argc > 1) rows = atoi(argv[1]);
  runProduct(rows, 45, 100);
}
