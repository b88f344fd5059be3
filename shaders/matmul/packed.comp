// The product of factors that `pack` has rewritten. A lane's part of a fragment is then one vector, which goes from L1
// straight to the registers that the tensor cores read. The subgroups form rows of ACROSS, as in `tensor_cores`.
// Removes: the stores to shared memory, and the barriers. Remains: the bandwidth of L1, and two launches to pack.
// Types: f32
// Needs: GL_KHR_cooperative_matrix
#version 460
#include "matmul/fragments.glsl"

layout(constant_id = 1) const uint THREADS = 128;
layout(constant_id = 2) const uint ACROSS = 2;
layout(constant_id = 3) const uint ROW_FRAGMENTS = 4;
layout(constant_id = 4) const uint COLUMN_FRAGMENTS = 3;
layout(constant_id = 5) const uint TURN = 4;  // the steps in a turn of the loop
layout(local_size_x_id = 1) in;
layout(push_constant) uniform Arguments {
  Pointer left, right, product;
  MatmulParams p;
};

const uint SUBGROUPS = THREADS / SUBGROUP_WIDTH;
const uint FRAGMENT_WORDS = SIDE * SIDE / 2;

// Differs: `wmma` needs its fragments to start at multiples of 32 bytes.
shared uvec4 staged[SUBGROUPS * SIDE * SIDE / 4];

Pointer lefts;  // this lane's, in the loop's current turn
Pointer rights;
uvec4 left_ahead[ROW_FRAGMENTS];
uvec4 right_ahead[COLUMN_FRAGMENTS];
LeftFragment down[ROW_FRAGMENTS];
RightFragment across;
SumFragment sums[ROW_FRAGMENTS * COLUMN_FRAGMENTS];

// Starts loading the fragments of a step.
void fetch(uint step) {
  [[unroll]] for (uint r = 0; r < ROW_FRAGMENTS; ++r) {
    left_ahead[r] = halves_at(advance(lefts, (step * ROW_FRAGMENTS + r) * FRAGMENT_WORDS), true);
  }
  [[unroll]] for (uint c = 0; c < COLUMN_FRAGMENTS; ++c) {
    right_ahead[c] = halves_at(advance(rights, (step * COLUMN_FRAGMENTS + c) * FRAGMENT_WORDS), true);
  }
}

void main() {
  // 1. Find the subgroup's part of the tile, and start loading.
  const Tile tile =
      find_tile(p, group_index(), SUBGROUPS / ACROSS * ROW_FRAGMENTS * SIDE, ACROSS * COLUMN_FRAGMENTS * SIDE);
  if (tile.slice != 0) return;
  const uint top = tile.top + subgroup_index() / ACROSS * ROW_FRAGMENTS * SIDE;
  const uint side = tile.left + subgroup_index() % ACROSS * COLUMN_FRAGMENTS * SIDE;
  lefts = advance(left, uint64_t(top) * (p.depth / 2) + lane_index() * 4);
  rights = advance(right, uint64_t(side) * (p.depth / 2) + lane_index() * 4);
  [[unroll]] for (uint s = 0; s < ROW_FRAGMENTS * COLUMN_FRAGMENTS; ++s) clear_sums(sums[s]);
  fetch(0);
  // Differs: without this, NVIDIA's driver merges those loads with a turn's last ones, and starts both too late.
  subgroup_barrier();

  // 2. Multiply each fragment of a column by each of a row, while the next ones load.
  [[dont_unroll]] for (uint first = 0; first < p.depth; first += TURN * SIDE) {
    [[unroll]] for (uint step = 0; step < TURN; ++step) {
      [[unroll]] for (uint r = 0; r < ROW_FRAGMENTS; ++r) set_own_words(down[r], left_ahead[r]);
      uvec4 right_words[COLUMN_FRAGMENTS];
      [[unroll]] for (uint c = 0; c < COLUMN_FRAGMENTS; ++c) right_words[c] = right_ahead[c];
      fetch(step + 1);
      [[unroll]] for (uint c = 0; c < COLUMN_FRAGMENTS; ++c) {
        set_own_words(across, right_words[c]);
        [[unroll]] for (uint r = 0; r < ROW_FRAGMENTS; ++r)
            multiply_add(sums[r * COLUMN_FRAGMENTS + c], down[r], across);
      }
    }
    lefts = advance(lefts, TURN * ROW_FRAGMENTS * FRAGMENT_WORDS);
    rights = advance(rights, TURN * COLUMN_FRAGMENTS * FRAGMENT_WORDS);
  }

  // 3. Store the sums.
  [[unroll]] for (uint s = 0; s < ROW_FRAGMENTS * COLUMN_FRAGMENTS; ++s) {
    store_sums(sums[s], staged, product, top + s / COLUMN_FRAGMENTS * SIDE, side + s % COLUMN_FRAGMENTS * SIDE, p);
  }
}
