__global__ void slow_math(const float* x, float* y) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const float v = fabsf(x[i]) + 1;
  float sum = 0;
  for (int k = 0; k < 64; ++k) {
    const float term = v + float(k);
    sum += term * term * term * term * term;
  }
  y[i] = sum;
}
