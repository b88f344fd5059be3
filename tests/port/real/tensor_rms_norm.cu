// Divides each row by its root mean square, with a warp for each row.
#include "tensor_common.h"

template <int block_size>
static __global__ void rms_rows_f32(const float* x, float* dst, const int ncols, const float eps) {
  const int row = blockIdx.x;
  x += (int64_t)row * ncols;
  dst += (int64_t)row * ncols;
  float squares = 0.0f;
  for (int col = threadIdx.x; col < ncols; col += block_size) squares += x[col] * x[col];
  const float scale = rsqrtf(warp_total(squares) / ncols + eps);
  for (int col = threadIdx.x; col < ncols; col += block_size) dst[col] = scale * x[col];
}

static void rms_rows_f32_cuda(const float* x, float* dst, const int ncols, const int nrows, const float eps,
                              cudaStream_t stream) {
  const dim3 block_dims(WARP_SIZE, 1, 1);
  rms_rows_f32<WARP_SIZE><<<nrows, block_dims, 0, stream>>>(x, dst, ncols, eps);
}

void op_rms_rows(backend_context& ctx, tensor* dst) {
  const tensor* src0 = dst->src[0];
  const int64_t ne00 = src0->ne[0];
  const int64_t nrows = src0->ne[1];
  const float eps = dst->op_params[0];
  TENSOR_ASSERT(eps >= 0.0f);
  rms_rows_f32_cuda((const float*)src0->data, (float*)dst->data, ne00, nrows, eps, ctx.stream());
}
