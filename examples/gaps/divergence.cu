__global__ void divergence(const float* x, float* y) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = x[i];
  if (i / 32 % 2 == 0) {
    for (int k = 0; k < 200; ++k) v = v * 0.99f + 0.5f;
  } else {
    for (int k = 0; k < 100; ++k) v = v * v * 0.25f + 0.125f;
  }
  y[i] = v;
}
