// A subgroup multiplies whole fragments of SIDE by SIDE halves on the tensor cores, and sums in f32. The subgroups form
// rows of ACROSS, and each has ROW_FRAGMENTS by COLUMN_FRAGMENTS sums. The matrices' rows are whole vectors of 8
// halves. Removes: the rate of fused multiply-adds. Remains: the bandwidth of shared memory, through which all operands
// go.
// Instances: <f32, 16, 256, 4, 5, 3>
#include <mma.h>

#include "matmul/fragments.cuh"

namespace kernels::matmul {

template <class T, uint SIDE, uint THREADS, uint ACROSS, uint ROW_FRAGMENTS, uint COLUMN_FRAGMENTS>
__global__ void __launch_bounds__(THREADS, 1)
    tensor_cores(const T* __restrict__ left, const T* __restrict__ right, T* __restrict__ product, MatmulParams p) {
  constexpr uint DEPTH = FRAGMENT_DEPTH;
  constexpr uint SUBGROUPS = THREADS / SUBGROUP_WIDTH;
  constexpr uint TILE_ROWS = SUBGROUPS / ACROSS * ROW_FRAGMENTS * SIDE;
  constexpr uint WIDTH = ACROSS * COLUMN_FRAGMENTS * SIDE / 8;  // of the tile, in vectors
  constexpr uint LEFT_LOADS = TILE_ROWS * DEPTH / 8 / THREADS;
  constexpr uint RIGHT_LOADS = WIDTH * DEPTH / THREADS;
  // An odd number of vectors puts the rows of a fragment in different banks.
  constexpr uint LEFT_PITCH = DEPTH / 8 + 1;
  constexpr uint RIGHT_PITCH = WIDTH + 1;
  constexpr uint RIGHT_START = TILE_ROWS * LEFT_PITCH;

  // The strips, and at the end a fragment of sums for each subgroup. Their words are only moved, never computed with.
  // Differs: `wmma` needs its fragments to start at multiples of 32 bytes.
  alignas(32) __shared__ Vector<uint> staged[RIGHT_START + DEPTH * RIGHT_PITCH];

  const T* left_corner;
  const T* right_corner;
  uint left_from[LEFT_LOADS];  // words from the corner
  uint right_from[RIGHT_LOADS];
  Vector<uint> left_ahead[LEFT_LOADS];
  Vector<uint> right_ahead[RIGHT_LOADS];
  uint left_to;
  uint right_to;
  uint depth;
  uint top;  // of the subgroup's part of the tile
  uint side;
  LeftFragment<SIDE> down[ROW_FRAGMENTS];
  RightFragment<SIDE> across;
  SumFragment<SIDE> sums[ROW_FRAGMENTS * COLUMN_FRAGMENTS];

  // Where load `i` of a workgroup lies in the right strip. Eight threads share a line of 128 bytes.
  const auto right_k = [&](uint i) -> uint { return i / 8 % DEPTH; };
  const auto right_vector = [&](uint i) -> uint { return i / (8 * DEPTH) * 8 + i % 8; };

  // Starts loading the strips from `first` on. Unless they are `whole`, they end at `depth`.
  const auto fetch_strips = [&](uint first, bool whole) {
    const T* lefts = left_corner + (first / 2);
    const T* rights = right_corner + (uint64_t(first / 2) * p.right_pitch);
#pragma unroll
    for (uint n = 0; n < LEFT_LOADS; ++n) {
      left_ahead[n] = halves_at(lefts + left_from[n], whole || first + threadIdx.x % (DEPTH / 8) * 8 < depth);
    }
#pragma unroll
    for (uint n = 0; n < RIGHT_LOADS; ++n) {
      right_ahead[n] =
          halves_at(rights + right_from[n], whole || first + right_k(n * THREADS) + right_k(threadIdx.x) < depth);
    }
  };

  const auto stage = [&]() {
#pragma unroll
    for (uint n = 0; n < LEFT_LOADS; ++n) staged[left_to + n * THREADS / (DEPTH / 8) * LEFT_PITCH] = left_ahead[n];
#pragma unroll
    for (uint n = 0; n < RIGHT_LOADS; ++n) {
      staged[right_to + (right_k(n * THREADS) * RIGHT_PITCH + right_vector(n * THREADS))] = right_ahead[n];
    }
    __syncthreads();
  };

  // Multiplies each fragment of a column by each of a row.
  const auto multiply_strips = [&]() {
#pragma unroll
    for (uint k = 0; k < DEPTH; k += SIDE) {
#pragma unroll
      for (uint r = 0; r < ROW_FRAGMENTS; ++r)
        read_fragment(down[r], staged, top * LEFT_PITCH + (r * SIDE * LEFT_PITCH + k / 8), LEFT_PITCH);
#pragma unroll
      for (uint c = 0; c < COLUMN_FRAGMENTS; ++c) {
        read_fragment(across, staged, side / 8 + (RIGHT_START + k * RIGHT_PITCH + c * SIDE / 8), RIGHT_PITCH);
#pragma unroll
        for (uint r = 0; r < ROW_FRAGMENTS; ++r) multiply_add(sums[r * COLUMN_FRAGMENTS + c], down[r], across);
      }
    }
    __syncthreads();
  };

  const auto take_step = [&](uint next) {
    stage();
    fetch_strips(next, true);
    multiply_strips();
  };

  // 1. Find the tile, and this thread's loads. Past an edge, the edge repeats.
  const Tile tile = find_tile(p, group_index(), TILE_ROWS, 8 * WIDTH);
  if (tile.slice >= p.slices) return;
  top = subgroup_index() / ACROSS * ROW_FRAGMENTS * SIDE;
  side = subgroup_index() % ACROSS * COLUMN_FRAGMENTS * SIDE;
  const uint begin = tile.slice * p.slice_depth;
  depth = min(p.depth - begin, p.slice_depth);
  const uint thread = threadIdx.x;
  left_corner = left + ((uint64_t(tile.top) * p.left_pitch + begin) / 2);
  right_corner = right + ((uint64_t(begin) * p.right_pitch + tile.left) / 2);
#pragma unroll
  for (uint n = 0; n < LEFT_LOADS; ++n) {
    left_from[n] = min((n * THREADS + thread) / (DEPTH / 8), p.rows - 1 - tile.top) * (p.left_pitch / 2) +
                   thread % (DEPTH / 8) * 4;
  }
#pragma unroll
  for (uint n = 0; n < RIGHT_LOADS; ++n) {
    const uint i = n * THREADS + thread;
    right_from[n] = right_k(i) * (p.right_pitch / 2) + min(right_vector(i) * 8, p.right_pitch - 8 - tile.left) / 2;
  }
  left_to = thread / (DEPTH / 8) * LEFT_PITCH + thread % (DEPTH / 8);
  right_to = RIGHT_START + right_k(thread) * RIGHT_PITCH + right_vector(thread);
#pragma unroll
  for (uint s = 0; s < ROW_FRAGMENTS * COLUMN_FRAGMENTS; ++s) clear_sums(sums[s]);

  // 2. The last strips may be ragged. They go first, which leaves no test in the loop.
  const uint last = (depth - 1) / DEPTH * DEPTH;
  fetch_strips(last, false);

  // 3. Multiply strips while the next ones load.
  uint first = 0;
  // Differs: at the end of each turn NVIDIA's Vulkan driver waits for the loads, to copy them, so its turns are longer.
#pragma unroll 1
  for (; first < last; first += DEPTH) take_step(first);
  stage();
  multiply_strips();

  // 4. Store the sums.
  T* slice = product + uint64_t(tile.slice) * p.rows * p.columns;
#pragma unroll
  for (uint s = 0; s < ROW_FRAGMENTS * COLUMN_FRAGMENTS; ++s) {
    store_sums(sums[s], staged, slice, tile.top + top + s / COLUMN_FRAGMENTS * SIDE,
               tile.left + side + s % COLUMN_FRAGMENTS * SIDE, p);
  }
}

}  // namespace kernels::matmul
