__global__ void histogram(unsigned n, const unsigned* values, unsigned* counts) {
  __shared__ unsigned own[256];
  const unsigned thread = threadIdx.x;
  const unsigned first = blockIdx.x * 4096;
  own[thread] = 0;
  __syncthreads();
  for (unsigned i = first + thread; i < min(first + 4096, n); i += 256) atomicAdd(&own[values[i]], 1u);
  __syncthreads();
  atomicAdd(&counts[thread], own[thread]);
}
