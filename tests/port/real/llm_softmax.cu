// A softmax with a block for each row, and a float of dynamic shared memory for each thread.
#include "llm_common.h"

template <class Combine>
__device__ float over_block(float* shared, float value, Combine combine) {
  shared[threadIdx.x] = value;
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) shared[threadIdx.x] = combine(shared[threadIdx.x], shared[threadIdx.x + half]);
  }
  __syncthreads();
  value = shared[0];
  __syncthreads();
  return value;
}

__global__ void softmax_kernel(float* out, const float* inp, int N, int C) {
  extern __shared__ float shared[];
  const float* x = inp + blockIdx.x * C;
  float top = -FLT_MAX, sum = 0.0f;
  for (int c = threadIdx.x; c < C; c += blockDim.x) top = fmaxf(top, x[c]);
  top = over_block(shared, top, [](float a, float b) { return fmaxf(a, b); });
  for (int c = threadIdx.x; c < C; c += blockDim.x) sum += expf(x[c] - top);
  sum = over_block(shared, sum, [](float a, float b) { return a + b; });
  for (int c = threadIdx.x; c < C; c += blockDim.x) out[blockIdx.x * C + c] = expf(x[c] - top) / sum;
}

void softmax(float* out, const float* inp, int N, int C, const int block_size) {
  int grid_size = N;
  size_t shared_size = block_size * sizeof(float);
  softmax_kernel<<<grid_size, block_size, shared_size>>>(out, inp, N, C);
}

int main() {
  int B = 2, T = 9, V = 150;
  float *d_out, *d_inp;
  cudaOk(cudaMalloc(&d_out, B * T * V * sizeof(float)));
  cudaOk(cudaMalloc(&d_inp, B * T * V * sizeof(float)));
  softmax(d_out, d_inp, B * T, V, 64);
}
