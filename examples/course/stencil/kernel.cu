__global__ void stencil(int n, const float* cells, float* result) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  // To do: the ends should wrap round, not repeat. Mind what % does to a negative number, in each language.
  const int left = max(i - 1, 0);
  const int right = min(i + 1, n - 1);
  result[i] = 0.5f * cells[i] + 0.25f * (cells[left] + cells[right]);
}
