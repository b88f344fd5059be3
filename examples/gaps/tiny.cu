__global__ void tiny(const float* __restrict__ x, float* __restrict__ y) {
  const unsigned first = blockIdx.x * 1024 + threadIdx.x;
  for (unsigned k = 0; k < 1024; k += 256) y[first + k] = x[first + k] + 1;
}
