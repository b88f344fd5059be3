// Takes each row's mean from it, with a warp for each row. The file has a slower version too.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include "llm_common.h"

__global__ void centre_kernel1(float* out, float* mean, const float* inp, const float* weight, int N, int C) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= N) return;
  float m = 0.0f;
  for (int c = 0; c < C; c++) m += inp[row * C + c];
  mean[row] = m /= C;
  for (int c = 0; c < C; c++) out[row * C + c] = (inp[row * C + c] - m) * weight[c];
}

__global__ void centre_kernel2(float* __restrict__ out, float* __restrict__ mean, const float* __restrict__ inp,
                               const float* __restrict__ weight, int N, int C) {
  namespace cg = cooperative_groups;
  cg::thread_block_tile<32> warp = cg::tiled_partition<32>(cg::this_thread_block());
  int row = blockIdx.x * warp.meta_group_size() + warp.meta_group_rank();
  if (row >= N) return;
  const float* x = inp + row * C;
  float sum = 0.0f;
  for (int c = warp.thread_rank(); c < C; c += warp.size()) sum += x[c];
  float m = cg::reduce(warp, sum, cg::plus<float>{}) / C;
  if (warp.thread_rank() == 0) __stcs(mean + row, m);
  for (int c = warp.thread_rank(); c < C; c += warp.size()) __stcs(out + row * C + c, (__ldcs(x + c) - m) * weight[c]);
}

void centre(int kernel_num, float* out, float* mean, const float* inp, const float* weight, int B, int T, int C,
            const int block_size) {
  assert(block_size % 32 == 0);
  const int N = B * T;
  switch (kernel_num) {
    case 1:
      centre_kernel1<<<div_up(N, block_size), block_size>>>(out, mean, inp, weight, N, C);
      break;
    default:
      centre_kernel2<<<div_up(N * 32, block_size), block_size>>>(out, mean, inp, weight, N, C);
  }
  cudaOk(cudaGetLastError());
}

int main(int argc, char** argv) {
  int B = 3;
  int T = 30;
  int C = 80;
  float *d_out, *d_mean, *d_inp, *d_weight;
  cudaOk(cudaMalloc(&d_out, B * T * C * sizeof(float)));
  cudaOk(cudaMalloc(&d_mean, B * T * sizeof(float)));
  cudaOk(cudaMalloc(&d_inp, B * T * C * sizeof(float)));
  cudaOk(cudaMalloc(&d_weight, C * sizeof(float)));
  centre(argc > 1 ? atoi(argv[1]) : 2, d_out, d_mean, d_inp, d_weight, B, T, C, 128);
}
