__global__ void scan(unsigned n, const unsigned* values, unsigned* prefix) {
  __shared__ unsigned sums[256];
  const unsigned thread = threadIdx.x;
  unsigned before = 0;
  for (unsigned first = 0; first < n; first += 256) {
    const unsigned i = first + thread;
    sums[thread] = i < n ? values[i] : 0;
    __syncthreads();
    // To do: make sums[thread] the sum of sums[0] to sums[thread], in eight steps. No thread may overwrite a word
    // that another has yet to read.
    if (i < n) prefix[i] = before + sums[thread];
    before += sums[255];
    __syncthreads();
  }
}
