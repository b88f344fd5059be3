// Blocks of eight bytes with one scale: the first and the last of each, as floats.
#include "tensor_common.h"

#define QK 8

typedef struct {
  half d;
  int8_t qs[QK];
} block_q8;
static_assert(sizeof(block_q8) == sizeof(half) + QK, "a block has no padding");

static __global__ void dequantize_q8(const block_q8* __restrict__ x, float2* __restrict__ y, const int64_t nblocks) {
  const int64_t ib = (int64_t)blockDim.x * blockIdx.x + threadIdx.x;
  if (ib >= nblocks) return;
  const float d = __half2float(x[ib].d);
  y[ib] = make_float2(d * x[ib].qs[0], d * x[ib].qs[QK - 1]);
}

void dequantize_ends(backend_context& ctx, tensor* dst) {
  const int64_t nblocks = dst->ne[1];
  const int num_blocks = (nblocks + 255) / 256;
  dequantize_q8<<<num_blocks, 256, 0, ctx.stream()>>>((const block_q8*)dst->src[0]->data, (float2*)dst->data, nblocks);
}
