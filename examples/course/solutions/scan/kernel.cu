__global__ void scan(unsigned n, const unsigned* values, unsigned* prefix) {
  __shared__ unsigned sums[256];
  const unsigned thread = threadIdx.x;
  unsigned before = 0;
  for (unsigned first = 0; first < n; first += 256) {
    const unsigned i = first + thread;
    sums[thread] = i < n ? values[i] : 0;
    __syncthreads();
    for (unsigned stride = 1; stride < 256; stride *= 2) {
      const unsigned earlier = thread >= stride ? sums[thread - stride] : 0;
      __syncthreads();
      sums[thread] += earlier;
      __syncthreads();
    }
    if (i < n) prefix[i] = before + sums[thread];
    before += sums[255];
    __syncthreads();
  }
}
