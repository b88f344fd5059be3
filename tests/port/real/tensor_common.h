// What the operators in the style of ggml share. Their memory comes from elsewhere, so no file shows an allocation.
#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <memory>

#define WARP_SIZE 32
#define TENSOR_ASSERT(x) \
  if (!(x)) tensor_abort(#x)

[[noreturn]] inline void tensor_abort(const char* what) {
  std::fputs(what, stderr);
  std::abort();
}

struct tensor {
  int64_t ne[4];
  void* data;
  tensor* src[2];
  float op_params[4];
};

struct backend_context {
  std::unique_ptr<char[]> name;
  cudaStream_t main_stream = nullptr;
  cudaStream_t stream(int = {}) const { return main_stream; }
};

static __device__ __forceinline__ float warp_total(float x) {
#pragma unroll
  for (int mask = WARP_SIZE / 2; mask > 0; mask >>= 1) x += __shfl_xor_sync(0xffffffff, x, mask, WARP_SIZE);
  return x;
}
