// A subgroup multiplies whole fragments of SIDE by SIDE halves on the tensor cores, and sums in f32. The subgroups form
// rows of ACROSS, and each has ROW_FRAGMENTS by COLUMN_FRAGMENTS sums. The matrices' rows are whole vectors of 8
// halves. Removes: the rate of fused multiply-adds. Remains: the bandwidth of shared memory, through which all operands
// go.
// Types: f32
// Needs: GL_KHR_cooperative_matrix
#version 460
#include "matmul/fragments.glsl"

layout(constant_id = 1) const uint THREADS = 256;
layout(constant_id = 2) const uint ACROSS = 4;
layout(constant_id = 3) const uint ROW_FRAGMENTS = 5;
layout(constant_id = 4) const uint COLUMN_FRAGMENTS = 3;
layout(local_size_x_id = 1) in;
layout(push_constant) uniform Arguments {
  Pointer left, right, product;
  MatmulParams p;
};

const uint DEPTH = FRAGMENT_DEPTH;
const uint SUBGROUPS = THREADS / SUBGROUP_WIDTH;
const uint TILE_ROWS = SUBGROUPS / ACROSS * ROW_FRAGMENTS * SIDE;
const uint WIDTH = ACROSS * COLUMN_FRAGMENTS * SIDE / 8;  // of the tile, in vectors
const uint LEFT_LOADS = TILE_ROWS * DEPTH / 8 / THREADS;
const uint RIGHT_LOADS = WIDTH * DEPTH / THREADS;
// An odd number of vectors puts the rows of a fragment in different banks.
const uint LEFT_PITCH = DEPTH / 8 + 1;
const uint RIGHT_PITCH = WIDTH + 1;
const uint RIGHT_START = TILE_ROWS * LEFT_PITCH;

// The strips, and at the end a fragment of sums for each subgroup. Their words are only moved, never computed with.
// Differs: `wmma` needs its fragments to start at multiples of 32 bytes.
shared uvec4 staged[RIGHT_START + DEPTH * RIGHT_PITCH];

Pointer left_corner;
Pointer right_corner;
uint left_from[LEFT_LOADS];  // words from the corner
uint right_from[RIGHT_LOADS];
uvec4 left_ahead[LEFT_LOADS];
uvec4 right_ahead[RIGHT_LOADS];
uint left_to;
uint right_to;
uint depth;
uint top;  // of the subgroup's part of the tile
uint side;
LeftFragment down[ROW_FRAGMENTS];
RightFragment across;
SumFragment sums[ROW_FRAGMENTS * COLUMN_FRAGMENTS];

// Where load `i` of a workgroup lies in the right strip. Eight threads share a line of 128 bytes.
uint right_k(uint i) { return i / 8 % DEPTH; }
uint right_vector(uint i) { return i / (8 * DEPTH) * 8 + i % 8; }

// Starts loading the strips from `first` on. Unless they are `whole`, they end at `depth`.
void fetch_strips(uint first, bool whole) {
  const Pointer lefts = advance(left_corner, first / 2);
  const Pointer rights = advance(right_corner, uint64_t(first / 2) * p.right_pitch);
  [[unroll]] for (uint n = 0; n < LEFT_LOADS; ++n) {
    left_ahead[n] = halves_at(advance(lefts, left_from[n]), whole || first + thread_index() % (DEPTH / 8) * 8 < depth);
  }
  [[unroll]] for (uint n = 0; n < RIGHT_LOADS; ++n) {
    right_ahead[n] = halves_at(advance(rights, right_from[n]),
                               whole || first + right_k(n * THREADS) + right_k(thread_index()) < depth);
  }
}

void stage() {
  [[unroll]] for (uint n = 0; n < LEFT_LOADS; ++n) staged[left_to + n * THREADS / (DEPTH / 8) * LEFT_PITCH] =
      left_ahead[n];
  [[unroll]] for (uint n = 0; n < RIGHT_LOADS; ++n) {
    staged[right_to + (right_k(n * THREADS) * RIGHT_PITCH + right_vector(n * THREADS))] = right_ahead[n];
  }
  barrier();
}

// Multiplies each fragment of a column by each of a row.
void multiply_strips() {
  [[unroll]] for (uint k = 0; k < DEPTH; k += SIDE) {
    [[unroll]] for (uint r = 0; r < ROW_FRAGMENTS; ++r)
        read_fragment(down[r], staged, top * LEFT_PITCH + (r * SIDE * LEFT_PITCH + k / 8), LEFT_PITCH);
    [[unroll]] for (uint c = 0; c < COLUMN_FRAGMENTS; ++c) {
      read_fragment(across, staged, side / 8 + (RIGHT_START + k * RIGHT_PITCH + c * SIDE / 8), RIGHT_PITCH);
      [[unroll]] for (uint r = 0; r < ROW_FRAGMENTS; ++r) multiply_add(sums[r * COLUMN_FRAGMENTS + c], down[r], across);
    }
  }
  barrier();
}

void take_step(uint next) {
  stage();
  fetch_strips(next, true);
  multiply_strips();
}

void main() {
  // 1. Find the tile, and this thread's loads. Past an edge, the edge repeats.
  const Tile tile = find_tile(p, group_index(), TILE_ROWS, 8 * WIDTH);
  if (tile.slice >= p.slices) return;
  top = subgroup_index() / ACROSS * ROW_FRAGMENTS * SIDE;
  side = subgroup_index() % ACROSS * COLUMN_FRAGMENTS * SIDE;
  const uint begin = tile.slice * p.slice_depth;
  depth = min(p.depth - begin, p.slice_depth);
  const uint thread = thread_index();
  left_corner = advance(left, (uint64_t(tile.top) * p.left_pitch + begin) / 2);
  right_corner = advance(right, (uint64_t(begin) * p.right_pitch + tile.left) / 2);
  [[unroll]] for (uint n = 0; n < LEFT_LOADS; ++n) {
    left_from[n] = min((n * THREADS + thread) / (DEPTH / 8), p.rows - 1 - tile.top) * (p.left_pitch / 2) +
                   thread % (DEPTH / 8) * 4;
  }
  [[unroll]] for (uint n = 0; n < RIGHT_LOADS; ++n) {
    const uint i = n * THREADS + thread;
    right_from[n] = right_k(i) * (p.right_pitch / 2) + min(right_vector(i) * 8, p.right_pitch - 8 - tile.left) / 2;
  }
  left_to = thread / (DEPTH / 8) * LEFT_PITCH + thread % (DEPTH / 8);
  right_to = RIGHT_START + right_k(thread) * RIGHT_PITCH + right_vector(thread);
  [[unroll]] for (uint s = 0; s < ROW_FRAGMENTS * COLUMN_FRAGMENTS; ++s) clear_sums(sums[s]);

  // 2. The last strips may be ragged. They go first, which leaves no test in the loop.
  const uint last = (depth - 1) / DEPTH * DEPTH;
  fetch_strips(last, false);

  // 3. Multiply strips while the next ones load.
  uint first = 0;
  // Differs: at the end of each turn NVIDIA's driver waits for the loads, to copy them, so these turns are long.
  [[dont_unroll]] for (; SIDE == 16 && first + 4 * DEPTH <= last; first += 4 * DEPTH) {
    [[unroll]] for (uint i = 0; i < 4; ++i) take_step(first + i * DEPTH);
  }
  [[dont_unroll]] for (; first < last; first += DEPTH) take_step(first);
  stage();
  multiply_strips();

  // 4. Store the sums.
  const Pointer slice = advance(product, uint64_t(tile.slice) * p.rows * p.columns);
  [[unroll]] for (uint s = 0; s < ROW_FRAGMENTS * COLUMN_FRAGMENTS; ++s) {
    store_sums(sums[s], staged, slice, tile.top + top + s / COLUMN_FRAGMENTS * SIDE,
               tile.left + side + s % COLUMN_FRAGMENTS * SIDE, p);
  }
}
