__global__ void stencil(int n, const float* cells, float* result) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const int left = (i + n - 1) % n;
  const int right = (i + 1) % n;
  result[i] = 0.5f * cells[i] + 0.25f * (cells[left] + cells[right]);
}
