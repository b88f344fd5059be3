// Mirrors an image, which it reads through a texture.
#include <string.h>

#include "sample_helpers.h"

__global__ void mirrorKernel(float* mirrored, int width, int height, cudaTextureObject_t image) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) mirrored[y * width + x] = tex2D<float>(image, width - x - 0.5f, y + 0.5f);
}

int main() {
  const unsigned int width = 200, height = 120;
  unsigned int size = width * height * sizeof(float);
  float* d_mirrored = NULL;
  checkCuda(cudaMalloc((void**)&d_mirrored, size));

  cudaChannelFormatDesc channels = cudaCreateChannelDesc<float>();
  cudaResourceDesc resource;
  memset(&resource, 0, sizeof resource);
  resource.resType = cudaResourceTypeArray;
  checkCuda(cudaMallocArray(&resource.res.array.array, &channels, width, height));
  cudaTextureDesc reading = {};
  reading.filterMode = cudaFilterModePoint;
  reading.addressMode[0] = reading.addressMode[1] = cudaAddressModeClamp;
  cudaTextureObject_t image;
  checkCuda(cudaCreateTextureObject(&image, &resource, &reading, NULL));

  dim3 dimBlock(8, 8, 1);
  dim3 dimGrid((width + dimBlock.x - 1) / dimBlock.x, (height + dimBlock.y - 1) / dimBlock.y, 1);
  mirrorKernel<<<dimGrid, dimBlock, 0>>>(d_mirrored, width, height, image);
  checkCuda(cudaDeviceSynchronize());
}
