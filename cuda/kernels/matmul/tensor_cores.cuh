// A subgroup multiplies whole fragments of SIDE by SIDE halves on the tensor cores, and sums in f32. The subgroups form
// rows of ACROSS, and each has ROW_FRAGMENTS by COLUMN_FRAGMENTS sums. The matrices' rows are whole vectors of 8
// halves. Removes: the rate of fused multiply-adds. Remains: the bandwidth of shared memory, through which all operands
// go.
// Instances: <f32, 256, 4, 4, 4, 32, 1, 16>
#include <mma.h>

#include "common/subgroup.cuh"
#include "matmul/tiles.cuh"

namespace kernels::matmul {

template <class T, uint THREADS, uint ACROSS, uint ROW_FRAGMENTS, uint COLUMN_FRAGMENTS, uint DEPTH, uint BUFFERS,
          uint SIDE>
__global__ void __launch_bounds__(THREADS)
    tensor_cores(const T* __restrict__ left, const T* __restrict__ right, T* __restrict__ product, MatmulParams p) {
  namespace wmma = nvcuda::wmma;
  using LeftFragment = wmma::fragment<wmma::matrix_a, SIDE, SIDE, SIDE, __half, wmma::row_major>;
  using RightFragment = wmma::fragment<wmma::matrix_b, SIDE, SIDE, SIDE, __half, wmma::row_major>;
  using SumFragment = wmma::fragment<wmma::accumulator, SIDE, SIDE, SIDE, T>;

  constexpr uint SUBGROUPS = THREADS / SUBGROUP_WIDTH;
  constexpr uint TILE_ROWS = SUBGROUPS / ACROSS * ROW_FRAGMENTS * SIDE;
  constexpr uint WIDTH = ACROSS * COLUMN_FRAGMENTS * SIDE / 8;  // of the tile, in vectors
  constexpr uint LEFT_LOADS = TILE_ROWS * DEPTH / 8 / THREADS;
  constexpr uint RIGHT_LOADS = WIDTH * DEPTH / THREADS;
  // An odd number of vectors puts the rows of a fragment in different banks.
  constexpr uint LEFT_PITCH = BUFFERS * DEPTH / 8 + 1;
  constexpr uint RIGHT_PITCH = WIDTH + 1;
  constexpr uint RIGHT_START = TILE_ROWS * LEFT_PITCH;

  // The strips, and at the end a fragment of sums for each subgroup. Their words are only moved, never computed with.
  // Differs: `wmma` needs its fragments to start at multiples of 32 bytes.
  alignas(32) __shared__ Vector<uint> staged[RIGHT_START + BUFFERS * DEPTH * RIGHT_PITCH];

  const T* left_at[LEFT_LOADS];
  const T* right_at[RIGHT_LOADS];
  Vector<uint> left_ahead[LEFT_LOADS];
  Vector<uint> right_ahead[RIGHT_LOADS];
  LeftFragment down[ROW_FRAGMENTS];
  RightFragment across;
  SumFragment sums[ROW_FRAGMENTS * COLUMN_FRAGMENTS];

  // Differs: each API has its own names for these.
  const auto halves_at = [](const T* at, bool inside) {
    return inside ? load_vector(reinterpret_cast<const uint*>(at), 0) : Vector<uint>{};
  };
  const auto clear_sum = [&](uint s) { wmma::fill_fragment(sums[s], T(0)); };
  const auto read_left = [&](uint r, uint at) {
    wmma::load_matrix_sync(down[r], reinterpret_cast<const __half*>(staged + at), 8 * LEFT_PITCH);
  };
  const auto read_right = [&](uint at) {
    wmma::load_matrix_sync(across, reinterpret_cast<const __half*>(staged + at), 8 * RIGHT_PITCH);
  };
  const auto multiply = [&](uint r, uint s) { wmma::mma_sync(sums[s], down[r], across, sums[s]); };
  const auto write_sum = [&](uint s, uint at) {
    wmma::store_matrix_sync(reinterpret_cast<T*>(staged + at), sums[s], SIDE, wmma::mem_row_major);
  };

  // Starts loading the next strips, of which `depth` is left. Beyond that they are zero.
  const auto fetch_strips = [&](uint depth) {
#pragma unroll
    for (uint n = 0; n < LEFT_LOADS; ++n) {
      left_ahead[n] = halves_at(left_at[n], (n * THREADS + threadIdx.x) % (DEPTH / 8) * 8 < depth);
      left_at[n] = left_at[n] + (DEPTH / 2);
    }
#pragma unroll
    for (uint n = 0; n < RIGHT_LOADS; ++n) {
      right_ahead[n] = halves_at(right_at[n], (n * THREADS + threadIdx.x) / WIDTH < depth);
      right_at[n] = right_at[n] + (uint64_t(DEPTH / 2) * p.right_pitch);
    }
  };

  // 1. Find the tile, and this thread's loads. Past an edge, the edge repeats.
  const Tile tile = find_tile(p, group_index(), TILE_ROWS, 8 * WIDTH);
  if (tile.slice >= p.slices) return;
  const uint top = subgroup_index() / ACROSS * ROW_FRAGMENTS * SIDE;
  const uint side = subgroup_index() % ACROSS * COLUMN_FRAGMENTS * SIDE;
  const uint begin = tile.slice * p.slice_depth;
  const uint depth = min(p.depth - begin, p.slice_depth);
#pragma unroll
  for (uint n = 0; n < LEFT_LOADS; ++n) {
    const uint i = n * THREADS + threadIdx.x;
    left_at[n] =
        left +
        ((uint64_t(min(tile.top + i / (DEPTH / 8), p.rows - 1)) * p.left_pitch + begin + i % (DEPTH / 8) * 8) / 2);
  }
#pragma unroll
  for (uint n = 0; n < RIGHT_LOADS; ++n) {
    const uint i = n * THREADS + threadIdx.x;
    right_at[n] =
        right + ((uint64_t(begin + i / WIDTH) * p.right_pitch + min(tile.left + i % WIDTH * 8, p.right_pitch - 8)) / 2);
  }
#pragma unroll
  for (uint s = 0; s < ROW_FRAGMENTS * COLUMN_FRAGMENTS; ++s) clear_sum(s);
  fetch_strips(depth);

#pragma unroll 1
  for (uint first = 0; first < depth; first += DEPTH) {
    // 2. Stage these strips, and start loading the next. With two buffers, no subgroup still reads this one.
    const uint start = first % (BUFFERS * DEPTH);
    if (BUFFERS == 1) __syncthreads();
#pragma unroll
    for (uint n = 0; n < LEFT_LOADS; ++n) {
      const uint i = n * THREADS + threadIdx.x;
      staged[i / (DEPTH / 8) * LEFT_PITCH + start / 8 + i % (DEPTH / 8)] = left_ahead[n];
    }
#pragma unroll
    for (uint n = 0; n < RIGHT_LOADS; ++n) {
      const uint i = n * THREADS + threadIdx.x;
      staged[RIGHT_START + (start + i / WIDTH) * RIGHT_PITCH + i % WIDTH] = right_ahead[n];
    }
    fetch_strips(depth - min(first + DEPTH, depth));
    __syncthreads();

    // 3. Multiply each fragment of a column by each of a row.
#pragma unroll
    for (uint k = 0; k < DEPTH; k += SIDE) {
#pragma unroll
      for (uint r = 0; r < ROW_FRAGMENTS; ++r) read_left(r, (top + r * SIDE) * LEFT_PITCH + start / 8 + k / 8);
#pragma unroll
      for (uint c = 0; c < COLUMN_FRAGMENTS; ++c) {
        read_right(RIGHT_START + (start + k) * RIGHT_PITCH + side / 8 + c * SIDE / 8);
#pragma unroll
        for (uint r = 0; r < ROW_FRAGMENTS; ++r) multiply(r, r * COLUMN_FRAGMENTS + c);
      }
    }
  }
  __syncthreads();

  // 4. No API says which lane has which sum, so each fragment leaves through shared memory.
  const uint own = subgroup_index() * SIDE * SIDE / 4;
#pragma unroll
  for (uint s = 0; s < ROW_FRAGMENTS * COLUMN_FRAGMENTS; ++s) {
    write_sum(s, own);
    subgroup_barrier();
#pragma unroll
    for (uint n = 0; n < SIDE * SIDE / SUBGROUP_WIDTH; ++n) {
      const uint i = n * SUBGROUP_WIDTH + lane_index();
      const uint row = tile.top + top + s / COLUMN_FRAGMENTS * SIDE + i / SIDE;
      const uint column = tile.left + side + s % COLUMN_FRAGMENTS * SIDE + i % SIDE;
      const T sum = __uint_as_float(staged[own + i / 4][i % 4]);
      if (row < p.rows && column < p.columns)
        (product + ((uint64_t(tile.slice) * p.rows + row) * p.columns))[column] = sum;
    }
    subgroup_barrier();
  }
}

}  // namespace kernels::matmul
