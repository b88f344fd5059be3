// A vector add in CUDA with no framework. plain_vulkan.cpp does the same job.
#include <cstdio>
#include <cstdlib>
#include <vector>

__global__ void add(const float* a, const float* b, float* sum, unsigned count) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) sum[i] = a[i] + b[i];
}

static void check(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(result));
  std::exit(result == cudaErrorNoDevice || result == cudaErrorInsufficientDriver ? 3 : 4);
}

int main() {
  constexpr unsigned count = 1000003;
  constexpr size_t bytes = count * sizeof(float);
  std::vector<float> a(count), b(count), sum(count);
  for (unsigned i = 0; i < count; ++i) {
    a[i] = float(i);
    b[i] = float(i % 7);
  }

  // 1. Allocate device memory.
  float* arrays[3];
  for (float*& array : arrays) check(cudaMalloc(&array, bytes));

  // 2. Upload, add, download.
  check(cudaMemcpy(arrays[0], a.data(), bytes, cudaMemcpyHostToDevice));
  check(cudaMemcpy(arrays[1], b.data(), bytes, cudaMemcpyHostToDevice));
  add<<<(count + 255) / 256, 256>>>(arrays[0], arrays[1], arrays[2], count);
  check(cudaGetLastError());
  check(cudaMemcpy(sum.data(), arrays[2], bytes, cudaMemcpyDeviceToHost));

  // 3. Check, and clean up.
  unsigned wrong = 0;
  for (unsigned i = 0; i < count; ++i) wrong += sum[i] != a[i] + b[i];
  std::printf("%u of %u sums are wrong\n", wrong, count);
  for (float* array : arrays) check(cudaFree(array));
  return wrong == 0 ? 0 : 1;
}
