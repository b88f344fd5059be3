// One kernel for any function of one number, which is its template argument.
#include "tensor_common.h"

#define UNARY_BLOCK_SIZE 256

static __device__ __forceinline__ float op_leaky(float x) { return x > 0 ? x : 0.25f * x; }

template <float (*op)(float), typename T>
static __global__ void unary_kernel(const T* x, T* dst, const int k) {
  const int i = blockDim.x * blockIdx.x + threadIdx.x;
  if (i >= k) return;
  dst[i] = (T)op((float)x[i] - 0.5f);
}

template <float (*op)(float), typename T>
static void unary_cuda(const T* x, T* dst, const int k, cudaStream_t stream) {
  const int num_blocks = (k + UNARY_BLOCK_SIZE - 1) / UNARY_BLOCK_SIZE;
  unary_kernel<op><<<num_blocks, UNARY_BLOCK_SIZE, 0, stream>>>(x, dst, k);
}

void op_leaky_f16(backend_context& ctx, tensor* dst) {
  unary_cuda<op_leaky>((const half*)dst->src[0]->data, (half*)dst->data, dst->ne[0], ctx.stream());
}
