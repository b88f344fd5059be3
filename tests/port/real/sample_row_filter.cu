// Filters each row of an image with taps that the host puts in constant memory.
#include "sample_helpers.h"

#define RADIUS 3
#define BLOCK_X 32
#define BLOCK_Y 4

__constant__ float c_taps[2 * RADIUS + 1];

extern "C" void setTaps(const float* taps) { checkCuda(cudaMemcpyToSymbol(c_taps, taps, sizeof c_taps)); }

__global__ void filterRows(float* d_target, const float* d_source, int imageW, int imageH) {
  const int x = blockIdx.x * BLOCK_X + threadIdx.x, y = blockIdx.y * BLOCK_Y + threadIdx.y;
  if (x >= imageW || y >= imageH) return;
  float total = 0;
  for (int k = -RADIUS; k <= RADIUS; k++)
    total += c_taps[k + RADIUS] * d_source[y * imageW + min(max(x + k, 0), imageW - 1)];
  d_target[y * imageW + x] = total;
}

extern "C" void filterRowsGPU(float* d_target, float* d_source, int imageW, int imageH) {
  dim3 blocks((imageW + BLOCK_X - 1) / BLOCK_X, (imageH + BLOCK_Y - 1) / BLOCK_Y), threads(BLOCK_X, BLOCK_Y);
  filterRows<<<blocks, threads>>>(d_target, d_source, imageW, imageH);
  checkCuda(cudaGetLastError());
}
