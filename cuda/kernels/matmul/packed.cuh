// The product of factors that `pack` has rewritten. A lane's part of a fragment is then one vector, which goes from L1
// straight to the registers that the tensor cores read. The subgroups form rows of ACROSS, as in `tensor_cores`.
// Removes: the stores to shared memory, and the barriers. Remains: the bandwidth of L1, and two launches to pack.
// Instances: <f32, 16, 128, 2, 4, 3, 4>
#include <mma.h>

#include "matmul/fragments.cuh"

namespace kernels::matmul {

template <class T, uint SIDE, uint THREADS, uint ACROSS, uint ROW_FRAGMENTS, uint COLUMN_FRAGMENTS, uint TURN>
__global__ void __launch_bounds__(THREADS, 1)
    packed(const T* __restrict__ left, const T* __restrict__ right, T* __restrict__ product, MatmulParams p) {
  constexpr uint SUBGROUPS = THREADS / SUBGROUP_WIDTH;
  constexpr uint FRAGMENT_WORDS = SIDE * SIDE / 2;

  // Differs: `wmma` needs its fragments to start at multiples of 32 bytes.
  alignas(32) __shared__ Vector<uint> staged[SUBGROUPS * SIDE * SIDE / 4];

  const T* lefts;  // this lane's, in the loop's current turn
  const T* rights;
  Vector<uint> left_ahead[ROW_FRAGMENTS];
  Vector<uint> right_ahead[COLUMN_FRAGMENTS];
  LeftFragment<SIDE> down[ROW_FRAGMENTS];
  RightFragment<SIDE> across;
  SumFragment<SIDE> sums[ROW_FRAGMENTS * COLUMN_FRAGMENTS];

  // Starts loading the fragments of a step.
  const auto fetch = [&](uint step) {
#pragma unroll
    for (uint r = 0; r < ROW_FRAGMENTS; ++r) {
      left_ahead[r] = halves_at(lefts + (step * ROW_FRAGMENTS + r) * FRAGMENT_WORDS, true);
    }
#pragma unroll
    for (uint c = 0; c < COLUMN_FRAGMENTS; ++c) {
      right_ahead[c] = halves_at(rights + (step * COLUMN_FRAGMENTS + c) * FRAGMENT_WORDS, true);
    }
  };

  // 1. Find the subgroup's part of the tile, and start loading.
  const Tile tile =
      find_tile(p, group_index(), SUBGROUPS / ACROSS * ROW_FRAGMENTS * SIDE, ACROSS * COLUMN_FRAGMENTS * SIDE);
  if (tile.slice != 0) return;
  const uint top = tile.top + subgroup_index() / ACROSS * ROW_FRAGMENTS * SIDE;
  const uint side = tile.left + subgroup_index() % ACROSS * COLUMN_FRAGMENTS * SIDE;
  lefts = left + (uint64_t(top) * (p.depth / 2) + lane_index() * 4);
  rights = right + (uint64_t(side) * (p.depth / 2) + lane_index() * 4);
#pragma unroll
  for (uint s = 0; s < ROW_FRAGMENTS * COLUMN_FRAGMENTS; ++s) clear_sums(sums[s]);
  fetch(0);

  // 2. Multiply each fragment of a column by each of a row, while the next ones load.
#pragma unroll 1
  for (uint first = 0; first < p.depth; first += TURN * SIDE) {
#pragma unroll
    for (uint step = 0; step < TURN; ++step) {
#pragma unroll
      for (uint r = 0; r < ROW_FRAGMENTS; ++r) set_own_words(down[r], left_ahead[r]);
      Vector<uint> right_words[COLUMN_FRAGMENTS];
#pragma unroll
      for (uint c = 0; c < COLUMN_FRAGMENTS; ++c) right_words[c] = right_ahead[c];
      fetch(step + 1);
#pragma unroll
      for (uint c = 0; c < COLUMN_FRAGMENTS; ++c) {
        set_own_words(across, right_words[c]);
#pragma unroll
        for (uint r = 0; r < ROW_FRAGMENTS; ++r) multiply_add(sums[r * COLUMN_FRAGMENTS + c], down[r], across);
      }
    }
    lefts = lefts + TURN * ROW_FRAGMENTS * FRAGMENT_WORDS;
    rights = rights + TURN * COLUMN_FRAGMENTS * FRAGMENT_WORDS;
  }

  // 3. Store the sums.
#pragma unroll
  for (uint s = 0; s < ROW_FRAGMENTS * COLUMN_FRAGMENTS; ++s) {
    store_sums(sums[s], staged, product, top + s / COLUMN_FRAGMENTS * SIDE, side + s % COLUMN_FRAGMENTS * SIDE, p);
  }
}

}  // namespace kernels::matmul
