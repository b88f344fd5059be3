__global__ void add(unsigned n, const unsigned* a, const unsigned* b, unsigned* sum) {
  // To do: there are more elements than threads. Cover them all, and keep neighbouring threads on neighbouring words.
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) sum[i] = a[i] + b[i];
}
