// Transposes a matrix with one short side, such as pixels by three channels, or with TO_PLANES = 0 the reverse.
// A tile is a run of whole pixels: contiguous on the interleaved side, and one run a channel on the planar side.
// Removes: the idle threads of a square tile that is mostly empty. Remains: memory bandwidth.
// Instances: <u32|u64, CHANNELS_THREADS, CHANNELS_ITEMS, 0|1>
#include "common/pointers.cuh"
#include "params/transpose.h"

namespace kernels::transpose {

template <class T, uint THREADS, uint ITEMS, uint TO_PLANES>
__global__ void __launch_bounds__(THREADS)
    channels(const T* __restrict__ source, T* __restrict__ target, ChannelsParams p) {
  __shared__ T tile[THREADS * ITEMS + THREADS * ITEMS / 32];

  // A gap after every 32 elements spreads an even number of channels over the banks.
  const auto padded = [&](uint index) -> uint { return index + index / 32; };

  // The `index`th element of a tile on one side: whether there is one, and its place in the matrix and in the tile.
  const auto locate = [&](bool planar, uint index, uint start, uint64_t& in_matrix, uint& in_tile) -> bool {
    const uint pixels = min(1u << p.log_run, p.pixels - start);
    const uint channel = index >> p.log_run;
    const uint pixel = index - (channel << p.log_run);
    in_matrix = planar ? uint64_t(channel) * p.pixels + start + pixel : uint64_t(start) * p.channels + index;
    in_tile = padded(planar ? pixel * p.channels + channel : index);
    return planar ? channel < p.channels && pixel < pixels : index < pixels * p.channels;
  };

  const uint matrix = group_index() / p.runs;
  if (matrix >= p.matrices) return;
  const uint start = (group_index() % p.runs) << p.log_run;
  const uint64_t first = uint64_t(matrix) * p.pixels * p.channels;
  uint64_t in_matrix;
  uint in_tile;

  // 1. Read one side, with every load in flight at once.
  T x[ITEMS];
#pragma unroll
  for (uint i = 0; i < ITEMS; ++i) {
    const bool present = locate(TO_PLANES == 0, i * THREADS + threadIdx.x, start, in_matrix, in_tile);
    x[i] = present ? source[first + in_matrix] : T(0);
  }
#pragma unroll
  for (uint i = 0; i < ITEMS; ++i) {
    if (locate(TO_PLANES == 0, i * THREADS + threadIdx.x, start, in_matrix, in_tile)) tile[in_tile] = x[i];
  }
  __syncthreads();

  // 2. Write the other.
#pragma unroll
  for (uint i = 0; i < ITEMS; ++i) {
    if (locate(TO_PLANES != 0, i * THREADS + threadIdx.x, start, in_matrix, in_tile)) {
      target[first + in_matrix] = tile[in_tile];
    }
  }
}

}  // namespace kernels::transpose
