// An inclusive sum in three passes: scan each tile, scan the tiles' totals, then add those back.
#include <cstdint>

// The running sum of `value` across the block.
__device__ uint32_t scan_block(uint32_t value) {
  __shared__ uint32_t sums[THREADS];
  const uint32_t t = threadIdx.x;
  for (uint32_t distance = 1; distance < THREADS; distance *= 2) {
    sums[t] = value;
    __syncthreads();
    if (t >= distance) value += sums[t - distance];
    __syncthreads();
  }
  return value;
}

__global__ void scan_tiles(uint32_t n, const uint32_t* values, uint32_t* prefix, uint32_t* totals) {
  const uint32_t i = blockIdx.x * THREADS + threadIdx.x;
  const uint32_t sum = scan_block(i < n ? values[i] : 0);
  if (i < n) prefix[i] = sum;
  if (threadIdx.x == THREADS - 1) totals[blockIdx.x] = sum;
}

// One block. Each thread takes a run of the totals, and replaces each by the sum of all before it.
__global__ void scan_totals(uint32_t tiles, uint32_t* totals) {
  const uint32_t each = (tiles + THREADS - 1) / THREADS;
  const uint32_t begin = threadIdx.x * each;
  const uint32_t end = min(begin + each, tiles);
  uint32_t own = 0;
  for (uint32_t i = begin; i < end; ++i) own += totals[i];
  uint32_t before = scan_block(own) - own;
  for (uint32_t i = begin; i < end; ++i) {
    const uint32_t total = totals[i];
    totals[i] = before;
    before += total;
  }
}

__global__ void add_totals(uint32_t n, uint32_t* prefix, const uint32_t* totals) {
  const uint32_t i = blockIdx.x * THREADS + threadIdx.x;
  if (i < n) prefix[i] += totals[blockIdx.x];
}
