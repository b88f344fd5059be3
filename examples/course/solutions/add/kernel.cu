__global__ void add(unsigned n, const unsigned* a, const unsigned* b, unsigned* sum) {
  const unsigned threads = gridDim.x * blockDim.x;
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += threads) sum[i] = a[i] + b[i];
}
