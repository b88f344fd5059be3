// Hides the later positions from each row. The rows lie along x, and the columns along y.
#include <cmath>

#include "tensor_common.h"

namespace {

__global__ void mask_later_f32(const float* x, float* dst, const int ncols, const int nrows, const int n_past) {
  const int col = blockDim.y * blockIdx.y + threadIdx.y;
  const int row = blockDim.x * blockIdx.x + threadIdx.x;
  if (col >= ncols || row >= nrows) return;
  const int i = row * ncols + col;
  dst[i] = col > n_past + row ? -INFINITY : x[i];
}

}  // namespace

void mask_later_f32_cuda(const float* x, float* dst, const int ncols_x, const int nrows_x, const int n_past,
                         cudaStream_t stream) {
  const dim3 block_dims(1, 32, 1);
  const int block_num_x = (ncols_x + 32 - 1) / 32;
  const dim3 block_nums(nrows_x, block_num_x, 1);
  mask_later_f32<<<block_nums, block_dims, 0, stream>>>(x, dst, ncols_x, nrows_x, n_past);
}
