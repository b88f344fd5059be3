// An activation in bfloat16, computed in float.
#include "llm_common.h"

__global__ void swish_kernel(floatX* out, const floatX* inp, int N) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < N) {
    float x = (float)inp[i];
    out[i] = (floatX)(x / (1.0f + expf(-x)));
  }
}

void swish(floatX* out, const floatX* inp, int N, const int block_size) {
  swish_kernel<<<div_up(N, block_size), block_size>>>(out, inp, N);
  cudaOk(cudaGetLastError());
}

int main() {
  int B = 4, T = 64, C = 100;
  floatX *d_out, *d_inp;
  cudaOk(cudaMalloc(&d_out, B * T * C * sizeof(floatX)));
  cudaOk(cudaMalloc(&d_inp, B * T * C * sizeof(floatX)));
  swish(d_out, d_inp, B * T * C, 128);
}
