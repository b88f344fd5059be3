__global__ void histogram(unsigned n, const unsigned* values, unsigned* counts) {
  __shared__ unsigned own[256];
  const unsigned thread = threadIdx.x;
  const unsigned first = blockIdx.x * 4096;
  // To do: clear `own`, count this block's 4096 values into it, and add it to `counts`. Where must the barriers go?
  own[thread] = 0;
  atomicAdd(&counts[thread], own[thread]);
}
