// A histogram of bytes, with a fixed grid that strides over the data.
#include <iostream>
#include <string>

#include "sample_helpers.h"

typedef unsigned char uchar;
static const unsigned BIN_COUNT = 256;

__global__ void countBytes(unsigned* d_counts, uchar* d_data, unsigned byteCount) {
  __shared__ unsigned s_counts[BIN_COUNT];
  for (unsigned bin = threadIdx.x; bin < BIN_COUNT; bin += blockDim.x) s_counts[bin] = 0;
  __syncthreads();
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < byteCount; i += blockDim.x * gridDim.x) {
    atomicAdd(s_counts + d_data[i], 1);
  }
  __syncthreads();
  for (unsigned bin = threadIdx.x; bin < BIN_COUNT; bin += blockDim.x) atomicAdd(d_counts + bin, s_counts[bin]);
}

int main(int argc, char** argv) {
  unsigned byteCount = 5 * 1000;
  if (argc > 1) byteCount = std::stoi(argv[1]);
  uchar* d_data;
  unsigned* d_counts;
  checkCuda(cudaMalloc((void**)&d_data, byteCount));
  checkCuda(cudaMalloc((void**)&d_counts, BIN_COUNT * sizeof(unsigned)));
  checkCuda(cudaMemset(d_counts, 0, BIN_COUNT * sizeof(unsigned)));
  countBytes<<<6, 192>>>(d_counts, d_data, byteCount);
  std::cout << cudaGetErrorString(cudaDeviceSynchronize()) << std::endl;
}
