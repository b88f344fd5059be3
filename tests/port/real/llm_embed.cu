// Adds each token's embedding to that of its position.
#include "llm_common.h"

__global__ void embed_kernel(float* out, const int* tokens, const float* words, const float* places, int B, int T,
                             int C) {
  int idx = blockIdx.x * blockDim.x + threadIdx.x;
  if (idx >= B * T * C) return;
  int bt = idx / C, c = idx % C;
  out[idx] = words[tokens[bt] * C + c] + places[(bt % T) * C + c];
}

void embed(float* out, const int* tokens, const float* words, const float* places, int B, int T, int C,
           const int block_size) {
  const int N = B * T * C;
  const int grid_size = div_up(N, block_size);
  embed_kernel<<<grid_size, block_size>>>(out, tokens, words, places, B, T, C);
  cudaOk(cudaGetLastError());
}

int main() {
  int B = 8, T = 48, C = 96, V = 500;
  float *d_out, *d_words, *d_places;
  int* d_tokens;
  cudaOk(cudaMalloc(&d_out, B * T * C * sizeof(float)));
  cudaOk(cudaMalloc(&d_tokens, B * T * sizeof(int)));
  cudaOk(cudaMalloc(&d_words, V * C * sizeof(float)));
  cudaOk(cudaMalloc(&d_places, T * C * sizeof(float)));
  int block_sizes[] = {32, 128, 512};
  for (int j = 0; j < 3; j++) {
    int block_size = block_sizes[j];
    embed(d_out, d_tokens, d_words, d_places, B, T, C, block_size);
  }
}
