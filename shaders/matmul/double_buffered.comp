// Register tiles, with the next strips on their way from global memory while these are multiplied.
// The threads form rows of ACROSS, and each has a block of sums that is
// ROW_VECTORS by COLUMN_VECTORS 16-byte vectors. The rows of both matrices are whole vectors.
// Removes: waiting for loads, small loads, and one of two barriers. Remains: the rate of fused multiply-adds.
// Types: f32 f64
#version 460
#include "matmul/tiles.glsl"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint ACROSS = 16;
layout(constant_id = 2) const uint ROW_VECTORS = 2;
layout(constant_id = 3) const uint COLUMN_VECTORS = 2;
layout(constant_id = 4) const uint DEPTH = 8;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer left, right, product;
  MatmulParams p;
};

const uint DOWN = THREADS / ACROSS;
const uint HEIGHT = DOWN * ROW_VECTORS;  // of the tile, in vectors
const uint WIDTH = ACROSS * COLUMN_VECTORS;
const uint LEFT_LOADS = HEIGHT * DEPTH / THREADS;
const uint RIGHT_LOADS = WIDTH * DEPTH / THREADS;
const uint STRIP = (HEIGHT + WIDTH) * DEPTH;

// Two buffers. Each has the left strip, transposed, and then the right one.
shared Vector strips[2 * STRIP];

Pointer left_at[LEFT_LOADS];
Pointer right_at[RIGHT_LOADS];
Vector left_ahead[LEFT_LOADS];
Vector right_ahead[RIGHT_LOADS];
Vector sums[ROW_VECTORS * VECTOR_SIZE][COLUMN_VECTORS];
uint x;
uint y;
uint left_to;

// Where load `i` of a workgroup lies in the strips. Two threads share a sector of a left row. For a thread's nth load,
// each is the sum of its values for the thread and for n * THREADS, of which only the first takes a register.
uint left_row(uint i) { return i / 2 % (HEIGHT * VECTOR_SIZE); }
uint left_k(uint i) { return (i / (2 * HEIGHT * VECTOR_SIZE) * 2 + i % 2) * VECTOR_SIZE; }

// The two threads of a sector would store to the same bank, so the second one's rows change places.
uint swizzled(uint vector, uint k) { return vector ^ (k / VECTOR_SIZE % 2 * 4); }

void stage(uint start) {
  [[unroll]] for (uint n = 0; n < LEFT_LOADS; ++n) {
    const uint place = left_k(n * THREADS) * HEIGHT + left_row(n * THREADS) / VECTOR_SIZE;
    [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e)
        strips[start + left_to + (place + e * HEIGHT)][left_row(gl_LocalInvocationID.x) % VECTOR_SIZE] =
            left_ahead[n][e];
  }
  [[unroll]] for (uint n = 0; n < RIGHT_LOADS; ++n)
      strips[start + gl_LocalInvocationID.x + (HEIGHT * DEPTH + n * THREADS)] = right_ahead[n];
}

// Every other column goes backwards, so that each multiply-add can reuse an operand of the one before.
void multiply(uint start, uint k) {
  Vector down[ROW_VECTORS];
  Vector across[COLUMN_VECTORS];
  [[unroll]] for (uint v = 0; v < ROW_VECTORS; ++v) down[v] = strips[start + swizzled(y, k) + (k * HEIGHT + v * DOWN)];
  [[unroll]] for (uint v = 0; v < COLUMN_VECTORS; ++v) across[v] =
      strips[start + x + (HEIGHT * DEPTH + k * WIDTH + v * ACROSS)];
  [[unroll]] for (uint c = 0; c < COLUMN_VECTORS * VECTOR_SIZE; ++c) {
    [[unroll]] for (uint i = 0; i < ROW_VECTORS * VECTOR_SIZE; ++i) {
      const uint r = c % 2 == 0 ? i : ROW_VECTORS * VECTOR_SIZE - 1 - i;
      sums[r][c / VECTOR_SIZE][c % VECTOR_SIZE] =
          fma(down[r / VECTOR_SIZE][r % VECTOR_SIZE], across[c / VECTOR_SIZE][c % VECTOR_SIZE],
              sums[r][c / VECTOR_SIZE][c % VECTOR_SIZE]);
    }
  }
}

void main() {
  // 1. Find the tile. Each 32 threads take 4 by 8 blocks, in the order in which shared memory serves them soonest.
  const Tile tile = find_tile(p, group_index(), HEIGHT * VECTOR_SIZE, WIDTH * VECTOR_SIZE);
  if (tile.slice >= p.slices) return;
  const uint thread = gl_LocalInvocationID.x;
  x = thread / 32 % (ACROSS / 8) * 8 + thread / 2 % 8;
  y = thread / 32 / (ACROSS / 8) * 4 + thread / 16 % 2 * 2 + thread % 2;
  left_to = left_k(thread) * HEIGHT + swizzled(left_row(thread) / VECTOR_SIZE, left_k(thread));
  const uint begin = tile.slice * p.slice_depth;
  const uint depth = min(p.depth - begin, p.slice_depth);
  Vector zeros;
  [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) zeros[e] = 0;
  [[unroll]] for (uint s = 0; s < ROW_VECTORS * VECTOR_SIZE * COLUMN_VECTORS; ++s)
      sums[s / COLUMN_VECTORS][s % COLUMN_VECTORS] = zeros;

  // 2. The last strips may be ragged. They go first, which leaves no test in the loop. Past an edge, the edge repeats.
  const uint last = (depth - 1) / DEPTH * DEPTH;
  [[unroll]] for (uint n = 0; n < LEFT_LOADS; ++n) {
    left_at[n] = advance(left, uint64_t(min(tile.top + left_row(n * THREADS + thread), p.rows - 1)) * p.left_pitch +
                                   begin + left_k(n * THREADS + thread));
    left_ahead[n] = last + left_k(n * THREADS + thread) < depth ? load_vector(left_at[n], last) : zeros;
  }
  [[unroll]] for (uint n = 0; n < RIGHT_LOADS; ++n) {
    const uint column = min(tile.left + (n * THREADS + thread) % WIDTH * VECTOR_SIZE, p.right_pitch - VECTOR_SIZE);
    right_at[n] = advance(right, uint64_t(begin + (n * THREADS + thread) / WIDTH) * p.right_pitch + column);
    right_ahead[n] = last + (n * THREADS + thread) / WIDTH < depth
                         ? load_vector(advance(right_at[n], uint64_t(last) * p.right_pitch), 0)
                         : zeros;
  }
  uint start = 0;
  stage(start);

  // No load is on its way from one turn to the next, since NVIDIA's Vulkan driver would wait for it, to copy it.
  [[dont_unroll]] for (uint first = 0; first < last; first += DEPTH) {
    // 3. Start loading the next strips.
    [[unroll]] for (uint n = 0; n < LEFT_LOADS; ++n) left_ahead[n] = load_vector_early(left_at[n], 0);
    [[unroll]] for (uint n = 0; n < RIGHT_LOADS; ++n) right_ahead[n] = load_vector_early(right_at[n], 0);
    [[unroll]] for (uint n = 0; n < LEFT_LOADS; ++n) left_at[n] = advance(left_at[n], DEPTH);
    [[unroll]] for (uint n = 0; n < RIGHT_LOADS; ++n) right_at[n] =
        advance(right_at[n], uint64_t(DEPTH) * p.right_pitch);
    barrier();

    // 4. Multiply these, and fill the other buffer.
    [[unroll]] for (uint k = 0; k < DEPTH; ++k) multiply(start, k);
    start = STRIP - start;
    stage(start);
  }
  barrier();
  [[dont_unroll]] for (uint k = 0; k < DEPTH; ++k) multiply(start, k);

  // 5. Store the block, in vectors if the product's rows are whole ones.
  [[unroll]] for (uint s = 0; s < ROW_VECTORS * VECTOR_SIZE * COLUMN_VECTORS; ++s) {
    const uint r = s / COLUMN_VECTORS, v = s % COLUMN_VECTORS;
    const uint row = tile.top + (r / VECTOR_SIZE * DOWN + y) * VECTOR_SIZE + r % VECTOR_SIZE;
    const uint column = tile.left + (v * ACROSS + x) * VECTOR_SIZE;
    const uint room = row < p.rows && column < p.columns ? p.columns - column : 0;
    const Pointer to = advance(product, (uint64_t(tile.slice) * p.rows + row) * p.columns + column);
    if (p.columns % VECTOR_SIZE == 0 && room != 0) store_vector(to, 0, sums[r][v]);
    [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) {
      if (p.columns % VECTOR_SIZE != 0 && e < room) store(to, e, sums[r][v][e]);
    }
  }
}
