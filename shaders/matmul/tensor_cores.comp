// A subgroup multiplies whole fragments of SIDE by SIDE halves on the tensor cores, and sums in f32. The subgroups form
// rows of ACROSS, and each has ROW_FRAGMENTS by COLUMN_FRAGMENTS sums. The matrices' rows are whole vectors of 8
// halves. Removes: the rate of fused multiply-adds. Remains: the bandwidth of shared memory, through which all operands
// go.
// Types: f32
// Needs: GL_KHR_cooperative_matrix
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#include "common/subgroup.glsl"
#include "matmul/tiles.glsl"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint ACROSS = 4;
layout(constant_id = 2) const uint ROW_FRAGMENTS = 4;
layout(constant_id = 3) const uint COLUMN_FRAGMENTS = 4;
layout(constant_id = 4) const uint DEPTH = 32;
layout(constant_id = 5) const uint BUFFERS = 1;
layout(constant_id = 6) const uint SIDE = 16;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer left, right, product;
  MatmulParams p;
};

#define LeftFragment coopmat<float16_t, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseA>
#define RightFragment coopmat<float16_t, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseB>
#define SumFragment coopmat<T, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseAccumulator>

const uint SUBGROUPS = THREADS / SUBGROUP_WIDTH;
const uint TILE_ROWS = SUBGROUPS / ACROSS * ROW_FRAGMENTS * SIDE;
const uint WIDTH = ACROSS * COLUMN_FRAGMENTS * SIDE / 8;  // of the tile, in vectors
const uint LEFT_LOADS = TILE_ROWS * DEPTH / 8 / THREADS;
const uint RIGHT_LOADS = WIDTH * DEPTH / THREADS;
// An odd number of vectors puts the rows of a fragment in different banks.
const uint LEFT_PITCH = BUFFERS * DEPTH / 8 + 1;
const uint RIGHT_PITCH = WIDTH + 1;
const uint RIGHT_START = TILE_ROWS * LEFT_PITCH;

// The strips, and at the end a fragment of sums for each subgroup. Their words are only moved, never computed with.
shared uvec4 staged[RIGHT_START + BUFFERS * DEPTH * RIGHT_PITCH];
layout(buffer_reference, std430, buffer_reference_align = 16) buffer Halves { uvec4 at[]; };

Pointer left_at[LEFT_LOADS];
Pointer right_at[RIGHT_LOADS];
uvec4 left_ahead[LEFT_LOADS];
uvec4 right_ahead[RIGHT_LOADS];
LeftFragment down[ROW_FRAGMENTS];
RightFragment across;
SumFragment sums[ROW_FRAGMENTS * COLUMN_FRAGMENTS];

// Differs: each API has its own names for these.
uvec4 halves_at(Pointer at, bool inside) { return inside ? Halves(at).at[0] : uvec4(0); }
void clear_sum(uint s) { sums[s] = SumFragment(0); }
void read_left(uint r, uint at) { coopMatLoad(down[r], staged, at, LEFT_PITCH, gl_CooperativeMatrixLayoutRowMajor); }
void read_right(uint at) { coopMatLoad(across, staged, at, RIGHT_PITCH, gl_CooperativeMatrixLayoutRowMajor); }
void multiply(uint r, uint s) { sums[s] = coopMatMulAdd(down[r], across, sums[s]); }
void write_sum(uint s, uint at) { coopMatStore(sums[s], staged, at, SIDE / 4, gl_CooperativeMatrixLayoutRowMajor); }

// Starts loading the next strips, of which `depth` is left. Beyond that they are zero.
void fetch_strips(uint depth) {
  [[unroll]] for (uint n = 0; n < LEFT_LOADS; ++n) {
    left_ahead[n] = halves_at(left_at[n], (n * THREADS + thread_index()) % (DEPTH / 8) * 8 < depth);
    left_at[n] = advance(left_at[n], DEPTH / 2);
  }
  [[unroll]] for (uint n = 0; n < RIGHT_LOADS; ++n) {
    right_ahead[n] = halves_at(right_at[n], (n * THREADS + thread_index()) / WIDTH < depth);
    right_at[n] = advance(right_at[n], uint64_t(DEPTH / 2) * p.right_pitch);
  }
}

void main() {
  // 1. Find the tile, and this thread's loads. Past an edge, the edge repeats.
  const Tile tile = find_tile(p, group_index(), TILE_ROWS, 8 * WIDTH);
  if (tile.slice >= p.slices) return;
  const uint top = subgroup_index() / ACROSS * ROW_FRAGMENTS * SIDE;
  const uint side = subgroup_index() % ACROSS * COLUMN_FRAGMENTS * SIDE;
  const uint begin = tile.slice * p.slice_depth;
  const uint depth = min(p.depth - begin, p.slice_depth);
  [[unroll]] for (uint n = 0; n < LEFT_LOADS; ++n) {
    const uint i = n * THREADS + thread_index();
    left_at[n] = advance(
        left, (uint64_t(min(tile.top + i / (DEPTH / 8), p.rows - 1)) * p.left_pitch + begin + i % (DEPTH / 8) * 8) / 2);
  }
  [[unroll]] for (uint n = 0; n < RIGHT_LOADS; ++n) {
    const uint i = n * THREADS + thread_index();
    right_at[n] = advance(
        right, (uint64_t(begin + i / WIDTH) * p.right_pitch + min(tile.left + i % WIDTH * 8, p.right_pitch - 8)) / 2);
  }
  [[unroll]] for (uint s = 0; s < ROW_FRAGMENTS * COLUMN_FRAGMENTS; ++s) clear_sum(s);
  fetch_strips(depth);

  [[dont_unroll]] for (uint first = 0; first < depth; first += DEPTH) {
    // 2. Stage these strips, and start loading the next. With two buffers, no subgroup still reads this one.
    const uint start = first % (BUFFERS * DEPTH);
    if (BUFFERS == 1) barrier();
    [[unroll]] for (uint n = 0; n < LEFT_LOADS; ++n) {
      const uint i = n * THREADS + thread_index();
      staged[i / (DEPTH / 8) * LEFT_PITCH + start / 8 + i % (DEPTH / 8)] = left_ahead[n];
    }
    [[unroll]] for (uint n = 0; n < RIGHT_LOADS; ++n) {
      const uint i = n * THREADS + thread_index();
      staged[RIGHT_START + (start + i / WIDTH) * RIGHT_PITCH + i % WIDTH] = right_ahead[n];
    }
    fetch_strips(depth - min(first + DEPTH, depth));
    barrier();

    // 3. Multiply each fragment of a column by each of a row.
    [[unroll]] for (uint k = 0; k < DEPTH; k += SIDE) {
      [[unroll]] for (uint r = 0; r < ROW_FRAGMENTS; ++r)
          read_left(r, (top + r * SIDE) * LEFT_PITCH + start / 8 + k / 8);
      [[unroll]] for (uint c = 0; c < COLUMN_FRAGMENTS; ++c) {
        read_right(RIGHT_START + (start + k) * RIGHT_PITCH + side / 8 + c * SIDE / 8);
        [[unroll]] for (uint r = 0; r < ROW_FRAGMENTS; ++r) multiply(r, r * COLUMN_FRAGMENTS + c);
      }
    }
  }
  barrier();

  // 4. No API says which lane has which sum, so each fragment leaves through shared memory.
  const uint own = subgroup_index() * SIDE * SIDE / 4;
  [[unroll]] for (uint s = 0; s < ROW_FRAGMENTS * COLUMN_FRAGMENTS; ++s) {
    write_sum(s, own);
    subgroup_barrier();
    [[unroll]] for (uint n = 0; n < SIDE * SIDE / SUBGROUP_WIDTH; ++n) {
      const uint i = n * SUBGROUP_WIDTH + lane_index();
      const uint row = tile.top + top + s / COLUMN_FRAGMENTS * SIDE + i / SIDE;
      const uint column = tile.left + side + s % COLUMN_FRAGMENTS * SIDE + i % SIDE;
      const T sum = uintBitsToFloat(staged[own + i / 4][i % 4]);
      if (row < p.rows && column < p.columns)
        store(advance(product, (uint64_t(tile.slice) * p.rows + row) * p.columns), column, sum);
    }
    subgroup_barrier();
  }
}
