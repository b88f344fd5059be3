// A step of gradient descent with momentum, in place. The copy of the parameters is optional.
#include "llm_common.h"

__global__ void momentum_kernel(float* params, float* master, float* velocity, const float* grads, long num_parameters,
                                float learning_rate, float beta) {
  long i = blockIdx.x * (long)blockDim.x + threadIdx.x;
  if (i >= num_parameters) return;
  float v = beta * velocity[i] + grads[i];
  velocity[i] = v;
  params[i] -= learning_rate * v;
  if (master != NULL) master[i] = params[i];
}

int main() {
  const long num_parameters = 30000;
  const float learning_rate = 0.125f;
  const float beta = 0.75f;
  float *d_params, *d_velocity, *d_grads;
  cudaOk(cudaMalloc(&d_params, num_parameters * sizeof(float)));
  cudaOk(cudaMalloc(&d_velocity, num_parameters * sizeof(float)));
  cudaOk(cudaMalloc(&d_grads, num_parameters * sizeof(float)));
  unsigned int block_size = 512;
  unsigned int num_blocks = div_up(num_parameters, (long)block_size);
  momentum_kernel<<<num_blocks, block_size>>>(d_params, NULL, d_velocity, d_grads, num_parameters, learning_rate, beta);
  cudaOk(cudaDeviceSynchronize());
}
