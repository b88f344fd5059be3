// Register tiles, with the next strips on their way from global memory while these are multiplied.
// The threads form rows of ACROSS, and each has a block of sums that is
// ROW_VECTORS by COLUMN_VECTORS 16-byte vectors. The rows of both matrices are whole vectors.
// Removes: waiting for loads, small loads, and one of two barriers. Remains: the rate of fused multiply-adds.
// Instances: <f32|f64, 128, 8, 2, 2, 8>
#include "matmul/tiles.cuh"

namespace kernels::matmul {

template <class T, uint THREADS, uint ACROSS, uint ROW_VECTORS, uint COLUMN_VECTORS, uint DEPTH>
__global__ void __launch_bounds__(THREADS, THREADS* ROW_VECTORS* COLUMN_VECTORS <= 1024 ? 2 : 1)
    double_buffered(const T* __restrict__ left, const T* __restrict__ right, T* __restrict__ product, MatmulParams p) {
  constexpr uint DOWN = THREADS / ACROSS;
  constexpr uint HEIGHT = DOWN * ROW_VECTORS;  // of the tile, in vectors
  constexpr uint WIDTH = ACROSS * COLUMN_VECTORS;
  constexpr uint LEFT_LOADS = HEIGHT * DEPTH / THREADS;
  constexpr uint RIGHT_LOADS = WIDTH * DEPTH / THREADS;
  constexpr uint STRIP = (HEIGHT + WIDTH) * DEPTH;

  // Two buffers. Each has the left strip, transposed, and then the right one.
  __shared__ Vector<T> strips[2 * STRIP];

  const T* left_at[LEFT_LOADS];
  const T* right_at[RIGHT_LOADS];
  Vector<T> left_ahead[LEFT_LOADS];
  Vector<T> right_ahead[RIGHT_LOADS];
  Vector<T> sums[ROW_VECTORS * VECTOR_SIZE<T>][COLUMN_VECTORS];
  uint x;
  uint y;
  uint left_to;

  // Where load `i` of a workgroup lies in the strips. Two threads share a sector of a left row. For a thread's nth
  // load, each is the sum of its values for the thread and for n * THREADS, of which only the first takes a register.
  const auto left_row = [&](uint i) -> uint { return i / 2 % (HEIGHT * VECTOR_SIZE<T>); };
  const auto left_k = [&](uint i) -> uint { return (i / (2 * HEIGHT * VECTOR_SIZE<T>)*2 + i % 2) * VECTOR_SIZE<T>; };

  // The two threads of a sector would store to the same bank, so the second one's rows change places.
  const auto swizzled = [&](uint vector, uint k) -> uint { return vector ^ (k / VECTOR_SIZE<T> % 2 * 4); };

  const auto stage = [&](uint start) {
#pragma unroll
    for (uint n = 0; n < LEFT_LOADS; ++n) {
      const uint place = left_k(n * THREADS) * HEIGHT + left_row(n * THREADS) / VECTOR_SIZE<T>;
#pragma unroll
      for (uint e = 0; e < VECTOR_SIZE<T>; ++e)
        strips[start + left_to + (place + e * HEIGHT)][left_row(threadIdx.x) % VECTOR_SIZE<T>] = left_ahead[n][e];
    }
#pragma unroll
    for (uint n = 0; n < RIGHT_LOADS; ++n)
      strips[start + threadIdx.x + (HEIGHT * DEPTH + n * THREADS)] = right_ahead[n];
  };

  // Every other column goes backwards, so that each multiply-add can reuse an operand of the one before.
  const auto multiply = [&](uint start, uint k) {
    Vector<T> down[ROW_VECTORS];
    Vector<T> across[COLUMN_VECTORS];
#pragma unroll
    for (uint v = 0; v < ROW_VECTORS; ++v) down[v] = strips[start + swizzled(y, k) + (k * HEIGHT + v * DOWN)];
#pragma unroll
    for (uint v = 0; v < COLUMN_VECTORS; ++v) across[v] = strips[start + x + (HEIGHT * DEPTH + k * WIDTH + v * ACROSS)];
#pragma unroll
    for (uint c = 0; c < COLUMN_VECTORS * VECTOR_SIZE<T>; ++c) {
#pragma unroll
      for (uint i = 0; i < ROW_VECTORS * VECTOR_SIZE<T>; ++i) {
        const uint r = c % 2 == 0 ? i : ROW_VECTORS * VECTOR_SIZE<T> - 1 - i;
        sums[r][c / VECTOR_SIZE<T>][c % VECTOR_SIZE<T>] =
            fma(down[r / VECTOR_SIZE<T>][r % VECTOR_SIZE<T>], across[c / VECTOR_SIZE<T>][c % VECTOR_SIZE<T>],
                sums[r][c / VECTOR_SIZE<T>][c % VECTOR_SIZE<T>]);
      }
    }
  };

  // 1. Find the tile. Each 32 threads take 4 by 8 blocks, in the order in which shared memory serves them soonest.
  const Tile tile = find_tile(p, group_index(), HEIGHT * VECTOR_SIZE<T>, WIDTH * VECTOR_SIZE<T>);
  if (tile.slice >= p.slices) return;
  const uint thread = threadIdx.x;
  x = thread / 32 % (ACROSS / 8) * 8 + thread / 2 % 8;
  y = thread / 32 / (ACROSS / 8) * 4 + thread / 16 % 2 * 2 + thread % 2;
  left_to = left_k(thread) * HEIGHT + swizzled(left_row(thread) / VECTOR_SIZE<T>, left_k(thread));
  const uint begin = tile.slice * p.slice_depth;
  const uint depth = min(p.depth - begin, p.slice_depth);
  Vector<T> zeros;
#pragma unroll
  for (uint e = 0; e < VECTOR_SIZE<T>; ++e) zeros[e] = 0;
#pragma unroll
  for (uint s = 0; s < ROW_VECTORS * VECTOR_SIZE<T> * COLUMN_VECTORS; ++s)
    sums[s / COLUMN_VECTORS][s % COLUMN_VECTORS] = zeros;

  // 2. The last strips may be ragged. They go first, which leaves no test in the loop. Past an edge, the edge repeats.
  const uint last = (depth - 1) / DEPTH * DEPTH;
#pragma unroll
  for (uint n = 0; n < LEFT_LOADS; ++n) {
    left_at[n] = left + (uint64_t(min(tile.top + left_row(n * THREADS + thread), p.rows - 1)) * p.left_pitch + begin +
                         left_k(n * THREADS + thread));
    left_ahead[n] = last + left_k(n * THREADS + thread) < depth ? load_vector(left_at[n], last) : zeros;
  }
#pragma unroll
  for (uint n = 0; n < RIGHT_LOADS; ++n) {
    const uint column =
        min(tile.left + (n * THREADS + thread) % WIDTH * VECTOR_SIZE<T>, p.right_pitch - VECTOR_SIZE<T>);
    right_at[n] = right + (uint64_t(begin + (n * THREADS + thread) / WIDTH) * p.right_pitch + column);
    right_ahead[n] = last + (n * THREADS + thread) / WIDTH < depth
                         ? load_vector(right_at[n] + (uint64_t(last) * p.right_pitch), 0)
                         : zeros;
  }
  uint start = 0;
  stage(start);

  // No load is on its way from one turn to the next, since NVIDIA's Vulkan driver would wait for it, to copy it.
#pragma unroll 1
  for (uint first = 0; first < last; first += DEPTH) {
    // 3. Start loading the next strips.
#pragma unroll
    for (uint n = 0; n < LEFT_LOADS; ++n) left_ahead[n] = load_vector(left_at[n], 0);
#pragma unroll
    for (uint n = 0; n < RIGHT_LOADS; ++n) right_ahead[n] = load_vector(right_at[n], 0);
#pragma unroll
    for (uint n = 0; n < LEFT_LOADS; ++n) left_at[n] = left_at[n] + DEPTH;
#pragma unroll
    for (uint n = 0; n < RIGHT_LOADS; ++n) right_at[n] = right_at[n] + (uint64_t(DEPTH) * p.right_pitch);
    __syncthreads();

    // 4. Multiply these, and fill the other buffer.
#pragma unroll
    for (uint k = 0; k < DEPTH; ++k) multiply(start, k);
    start = STRIP - start;
    stage(start);
  }
  __syncthreads();
#pragma unroll 1
  for (uint k = 0; k < DEPTH; ++k) multiply(start, k);

    // 5. Store the block, in vectors if the product's rows are whole ones.
#pragma unroll
  for (uint s = 0; s < ROW_VECTORS * VECTOR_SIZE<T> * COLUMN_VECTORS; ++s) {
    const uint r = s / COLUMN_VECTORS, v = s % COLUMN_VECTORS;
    const uint row = tile.top + (r / VECTOR_SIZE<T> * DOWN + y) * VECTOR_SIZE<T> + r % VECTOR_SIZE<T>;
    const uint column = tile.left + (v * ACROSS + x) * VECTOR_SIZE<T>;
    const uint room = row < p.rows && column < p.columns ? p.columns - column : 0;
    T* to = product + ((uint64_t(tile.slice) * p.rows + row) * p.columns + column);
    if (p.columns % VECTOR_SIZE<T> == 0 && room != 0) store_vector(to, 0, sums[r][v]);
#pragma unroll
    for (uint e = 0; e < VECTOR_SIZE<T>; ++e) {
      if (p.columns % VECTOR_SIZE<T> != 0 && e < room) to[e] = sums[r][v][e];
    }
  }
}

}  // namespace kernels::matmul
