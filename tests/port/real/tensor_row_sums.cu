// The sum of each row of halves. A helper launches it, so the file has no launch of its own for this kernel.
#include <utility>

#include "tensor_common.h"

static __global__ void sum_rows_f16(const half* x, float* dst, const int ncols) {
  const int row = blockIdx.x;
  __shared__ float of_warp[32];
  float sum = 0.0f;
  for (int col = threadIdx.x; col < ncols; col += blockDim.x) sum += __half2float(x[row * ncols + col]);
  sum = warp_total(sum);
  if (threadIdx.x % WARP_SIZE == 0) of_warp[threadIdx.x / WARP_SIZE] = sum;
  __syncthreads();
  if (threadIdx.x >= WARP_SIZE) return;
  sum = warp_total(threadIdx.x < blockDim.x / WARP_SIZE ? of_warp[threadIdx.x] : 0.0f);
  if (threadIdx.x == 0) dst[row] = sum;
}

template <typename Kernel, typename... Args>
static void launch_kernel(Kernel kernel, dim3 blocks, dim3 threads, cudaStream_t stream, Args&&... args) {
  kernel<<<blocks, threads, 0, stream>>>(std::forward<Args>(args)...);
}

void op_sum_rows(backend_context& ctx, tensor* dst) {
  const tensor* src0 = dst->src[0];
  launch_kernel(sum_rows_f16, src0->ne[1], 256, ctx.stream(), (const half*)src0->data, (float*)dst->data, src0->ne[0]);
}
