#ifndef MENDED
#define MENDED 0
#endif

__global__ void spill(const float* x, float* y) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  constexpr int unrolled = MENDED ? 32 : 1;
  float terms[32];
  terms[0] = x[i];
#pragma unroll unrolled
  for (int k = 1; k < 32; ++k) terms[k] = terms[k - 1] * 0.5f + 1;
  float sum = 0;
#pragma unroll unrolled
  for (int k = 31; k >= 0; --k) sum = sum * 0.5f + terms[k];
  y[i] = sum;
}
