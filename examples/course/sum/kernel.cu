__global__ void sum(unsigned n, const unsigned* values, unsigned* total) {
  __shared__ unsigned partial[256];
  const unsigned thread = threadIdx.x;
  const unsigned i = blockIdx.x * blockDim.x + thread;
  partial[thread] = i < n ? values[i] : 0;
  __syncthreads();
  // To do: add up the whole of `partial` into partial[0], in eight steps. Keep the working threads together.
  if (thread == 0) atomicAdd(total, partial[0]);
}
