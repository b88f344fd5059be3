// One sum for each block, in dynamic shared memory. The only instance is an explicit one, of the launcher.
#include <cooperative_groups.h>

#include "sample_helpers.h"

namespace cg = cooperative_groups;

template <class T>
__global__ void sumBlocks(T* g_input, T* g_sums, unsigned int n) {
  extern __shared__ unsigned char storage[];
  T* partial = reinterpret_cast<T*>(storage);
  cg::thread_block block = cg::this_thread_block();
  const unsigned int own = block.thread_rank(), i = blockIdx.x * blockDim.x + own;
  partial[own] = i < n ? g_input[i] : 0;
  for (unsigned int half = blockDim.x / 2; half > 0; half >>= 1) {
    cg::sync(block);
    if (own < half) partial[own] += partial[own + half];
  }
  if (own == 0) g_sums[blockIdx.x] = partial[0];
}

template <class T>
T* sumOnDevice(int size, T* h_input) {
  int threads = 128;
  int blocks = (size + threads - 1) / threads;
  T *d_input = NULL, *d_sums = NULL;
  checkCuda(cudaMalloc((void**)&d_input, size * sizeof(T)));
  checkCuda(cudaMalloc((void**)&d_sums, blocks * sizeof(T)));
  checkCuda(cudaMemcpy(d_input, h_input, size * sizeof(T), cudaMemcpyHostToDevice));
  dim3 dimBlock(threads, 1, 1);
  dim3 dimGrid(blocks, 1, 1);
  sumBlocks<T><<<dimGrid, dimBlock, threads * sizeof(T)>>>(d_input, d_sums, size);
  return d_sums;
}

template int* sumOnDevice<int>(int size, int* h_input);
