#ifndef MENDED
#define MENDED 0
#endif

__global__ void slow_math(const float* x, float* y) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const float angle = x[i];
  float sum = 0;
  for (int k = 0; k < 32; ++k) {
#if MENDED
    sum += __sinf(angle + float(k) / 16);
#else
    sum += sinf(angle + float(k) / 16);
#endif
  }
  y[i] = sum;
}
