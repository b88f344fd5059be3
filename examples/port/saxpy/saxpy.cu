// A whole CUDA program, as it was before anyone thought of porting it. The workbench leaves the host code out.
#include <cuda_runtime.h>

#include <cstdio>
#include <vector>

__global__ void saxpy(unsigned n, float a, const float* x, float* y) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}

int main() {
  const unsigned n = 1000;
  std::vector<float> values(n, 1.0f);
  float* x = nullptr;
  cudaMalloc(&x, n * sizeof(float));
  cudaMemcpy(x, values.data(), n * sizeof(float), cudaMemcpyHostToDevice);
  saxpy<<<(n + 255) / 256, 256>>>(n, 2.0f, x, x);
  cudaMemcpy(values.data(), x, n * sizeof(float), cudaMemcpyDeviceToHost);
  std::printf("%g\n", values[0]);
}
