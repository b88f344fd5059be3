#ifndef MENDED
#define MENDED 0
#endif

__global__ void occupancy(const float* x, float* y) {
  constexpr unsigned ROOM = MENDED ? 256 : 6144;
  __shared__ float staged[ROOM];
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned t = threadIdx.x;
  const unsigned start = blockIdx.x % (ROOM / 256) * 256;
  staged[start + t] = x[i];
  __syncthreads();
  y[i] = staged[start + 255 - t];
}
