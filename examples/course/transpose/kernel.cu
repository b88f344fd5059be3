__global__ void transpose(unsigned rows, unsigned columns, const unsigned* matrix, unsigned* result) {
  __shared__ unsigned tile[32][32];
  const unsigned x = threadIdx.x, y = threadIdx.y;
  const unsigned left = blockIdx.x * 32, top = blockIdx.y * 32;
  if (top + y < rows && left + x < columns) tile[y][x] = matrix[(top + y) * columns + left + x];
  __syncthreads();
  // To do: write the tile to its mirrored place, with x running along a row of the result. Then spare the banks.
}
