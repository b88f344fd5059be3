#ifndef MENDED
#define MENDED 0
#endif

__global__ void aliased(const float* x, float* y) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
#if MENDED
  float mean = 0;
  for (unsigned k = 0; k < 48; ++k) mean += x[i + k] / 64;
  y[i] = mean;
#else
  y[i] = 0;
  for (unsigned k = 0; k < 48; ++k) y[i] += x[i + k] / 64;
#endif
}
