// The CUDA sides of the broken pairs. All are right: each fault is in a shader or a pair file.

__device__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void twice(int n, const float* x, float* y) {
  if (const int i = thread_index(); i < n) y[i] = x[i] + x[i];
}

__global__ void sine(int n, const float* x, float* y) {
  if (const int i = thread_index(); i < n) y[i] = sinf(x[i]);
}

__global__ void divide(int n, const float* x, float* y) {
  if (const int i = thread_index(); i < n) y[i] = x[i] / x[n - 1 - i];
}

__global__ void square_root(int n, const float* x, float* y) {
  if (const int i = thread_index(); i < n) y[i] = sqrtf(x[i]);
}

__global__ void power(int n, float exponent, const float* x, float* y) {
  if (const int i = thread_index(); i < n) y[i] = powf(x[i], exponent);
}

// Rounds to a whole number, by way of a float so large that it has no fraction.
__global__ void round_by_adding(int n, const float* x, float* y) {
  if (const int i = thread_index(); i < n) y[i] = (8388608.0f + x[i]) - 8388608.0f;
}

__global__ void move_points(int n, float3 by, const float3* x, float3* y) {
  if (const int i = thread_index(); i < n) y[i] = {x[i].x + by.x, x[i].y + by.y, x[i].z + by.z};
}

__global__ void sum_neighbours(int n, const float* x, float* y) {
  if (const int i = thread_index(); i < n) y[i] = x[max(i - 1, 0)] + x[min(i + 1, n - 1)];
}

__global__ void sum_ring_neighbours(int n, const float* x, float* y) {
  if (const int i = thread_index(); i < n) y[i] = x[(i + n - 1) % n] + x[(i + 1) % n];
}

__global__ void running_sum(int n, const float* x, float* y) {
  const int i = thread_index();
  float sum = 0;
  for (int j = 0; j <= i && j < n; ++j) sum += x[j];
  if (i < n) y[i] = sum;
}

__global__ void transpose(int n, const float* x, float* y) {
  if (const int i = thread_index(); i < n * n) y[i] = x[i % n * n + i / n];
}

// The larger of each two, or NaN if either is.
__global__ void larger(int n, const float* x, float* y) {
  const int i = thread_index();
  if (i < n) y[i] = x[2 * i] > x[2 * i + 1] || isnan(x[2 * i]) ? x[2 * i] : x[2 * i + 1];
}

__global__ void sum_rows(int n, const int* x, int* y) {
  const int i = thread_index();
  if (i >= n) return;
  int sum = 0;
  for (int j = 0; j < 32; ++j) sum += x[32 * i + j];
  y[i] = sum;
}

__global__ void sum_warps(const int* x, int* y) {
  const int i = thread_index();
  int sum = x[i];
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0u, sum, distance);
  if (i % 32 == 0) y[i / 32] = sum;
}

__global__ void histogram(int n, const unsigned* x, unsigned* y) {
  if (const int i = thread_index(); i < n) atomicAdd(&y[x[i]], 1);
}
