// Rewrites a factor as the registers of its fragments: a subgroup loads one fragment, and each lane stores the 8 halves
// that it got. The fragments that a subgroup of `packed` takes in one step lie together, and its steps follow in order.
// Types: u32
// Needs: GL_KHR_cooperative_matrix
#version 460
#include "matmul/fragments.glsl"

layout(constant_id = 1) const uint IS_RIGHT = 0;
layout(local_size_x = MATMUL_THREADS) in;
layout(push_constant) uniform Arguments {
  Pointer source, target;
  PackParams p;
};

// Differs: `wmma` needs its fragments to start at multiples of 32 bytes.
shared uvec4 staged[MATMUL_THREADS];

void main() {
  // 1. Stage the fragment. Past an edge there are zeros.
  const uint fragment = group_index() * (MATMUL_THREADS / SUBGROUP_WIDTH) + subgroup_index();
  const uint down = fragment / p.across, across = fragment % p.across;
  const uint row = down * SIDE + lane_index() / (SIDE / 8);
  const uint column = across * SIDE + lane_index() % (SIDE / 8) * 8;
  const Pointer from = advance(source, (uint64_t(min(row, p.rows - 1)) * p.pitch + min(column, p.pitch - 8)) / 2);
  staged[thread_index()] = halves_at(from, row < p.rows && column < p.pitch);
  subgroup_barrier();

  // 2. Load it as the tensor cores take it, and store that.
  LeftFragment left;
  RightFragment right;
  if (IS_RIGHT == 0) read_fragment(left, staged, subgroup_index() * SUBGROUP_WIDTH, SIDE / 8);
  if (IS_RIGHT != 0) read_fragment(right, staged, subgroup_index() * SUBGROUP_WIDTH, SIDE / 8);
  const uvec4 own = IS_RIGHT == 0 ? own_words(left) : own_words(right);
  const uint line = IS_RIGHT != 0 ? across : down, step = IS_RIGHT != 0 ? down : across;
  const uint64_t place = (uint64_t(line / p.lines) * p.steps + step) * p.lines + line % p.lines;
  if (down < p.down) store_vector(advance(target, place * SUBGROUP_WIDTH * 4), lane_index() * 4, own);
}
