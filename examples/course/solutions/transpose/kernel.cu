__global__ void transpose(unsigned rows, unsigned columns, const unsigned* matrix, unsigned* result) {
  __shared__ unsigned tile[32][33];
  const unsigned x = threadIdx.x, y = threadIdx.y;
  const unsigned left = blockIdx.x * 32, top = blockIdx.y * 32;
  if (top + y < rows && left + x < columns) tile[y][x] = matrix[(top + y) * columns + left + x];
  __syncthreads();
  if (left + y < columns && top + x < rows) result[(left + y) * rows + top + x] = tile[x][y];
}
