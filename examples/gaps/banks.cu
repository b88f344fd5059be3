__global__ void banks(const float* x, float* y) {
  __shared__ float tile[32][33];
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned t = threadIdx.x;
  const float value = x[i];
  for (unsigned k = t; k < 1024; k += 256) tile[k / 32][k % 32] = value + float(k);
  __syncthreads();
  float sum = 0;
  for (unsigned k = 0; k < 32; ++k) sum += tile[t % 32][(k + t / 32) % 32];
  y[i] = sum;
}
