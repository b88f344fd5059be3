// A workgroup loads a square of each matrix into shared memory, where all its threads use it.
// Removes: most loads from global memory. Remains: two loads from shared memory for each multiplication.
// Types: f32 f64
#version 460
#include "matmul/tiles.glsl"

layout(local_size_x = MATMUL_THREADS) in;
layout(binding = 0) readonly buffer Left { T left[]; };
layout(binding = 1) readonly buffer Right { T right[]; };
layout(binding = 2) writeonly buffer Product { T product[]; };
layout(push_constant) uniform Arguments { MatmulParams p; };
shared T left_tile[MATMUL_SIDE][MATMUL_SIDE];
shared T right_tile[MATMUL_SIDE][MATMUL_SIDE];

void main() {
  // 1. Find this thread's element.
  const Tile tile = find_tile(p, group_index(), MATMUL_SIDE, MATMUL_SIDE);
  if (tile.slice != 0) return;
  const uint y = gl_LocalInvocationID.x / MATMUL_SIDE, x = gl_LocalInvocationID.x % MATMUL_SIDE;
  const uint row = tile.top + y, column = tile.left + x;

  T sum = 0;
  for (uint first = 0; first < p.depth; first += MATMUL_SIDE) {
    // 2. Load the squares, an element of each to a thread. Outside the matrices they are zero.
    left_tile[y][x] = row < p.rows && first + x < p.depth ? left[row * p.left_pitch + first + x] : T(0);
    right_tile[y][x] = first + y < p.depth && column < p.columns ? right[(first + y) * p.right_pitch + column] : T(0);
    barrier();

    // 3. Multiply them.
    [[unroll]] for (uint k = 0; k < MATMUL_SIDE; ++k) sum = fma(left_tile[y][k], right_tile[k][x], sum);
    barrier();
  }
  if (row < p.rows && column < p.columns) product[row * p.columns + column] = sum;
}
