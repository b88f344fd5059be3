__global__ void sum(unsigned n, const unsigned* values, unsigned* total) {
  __shared__ unsigned partial[256];
  const unsigned thread = threadIdx.x;
  const unsigned i = blockIdx.x * blockDim.x + thread;
  partial[thread] = i < n ? values[i] : 0;
  __syncthreads();
  for (unsigned stride = 128; stride > 0; stride /= 2) {
    if (thread < stride) partial[thread] += partial[thread + stride];
    __syncthreads();
  }
  if (thread == 0) atomicAdd(total, partial[0]);
}
