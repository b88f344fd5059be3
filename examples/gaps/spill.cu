__global__ void spill(const float* x, float* y) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  float powers[32];
  powers[0] = x[i];
  for (unsigned k = 1; k < 32; ++k) powers[k] = powers[k - 1] * 0.5f + 1;
#if MENDED
  float chosen = 0;
  for (unsigned k = 0; k < 32; ++k) chosen = k == i / 32 % 32 ? powers[k] : chosen;
  y[i] = chosen;
#else
  y[i] = powers[i / 32 % 32];
#endif
}
