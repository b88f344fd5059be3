// Ranks keys within a subgroup's stretch of a tile, with a counter in shared memory for each subgroup and digit.
// A key's rank is what its counter held before the key added 1 to it.
#ifndef TWINBENCH_SORT_COUNTERS_CUH
#define TWINBENCH_SORT_COUNTERS_CUH

#include "params/sort.h"
#include "sort/peers.cuh"

namespace kernels {

// Two subgroups share a word, which leaves more room for the tile.
template <uint THREADS>
__shared__ uint counters[THREADS / SUBGROUP_WIDTH / 2][RADIX];

__device__ inline uint counter_shift() { return subgroup_index() % 2 * 16; }
__device__ inline uint own_half(uint word) { return (word >> counter_shift()) % 65536; }

// A 1 in the subgroup's half. As a shift, compilers would turn the products with it into two steps each.
__device__ inline uint counter_unit() { return 1 + subgroup_index() % 2 * 65535; }

// Returns the counter's word as it was. No sum carries into the other half, so words can be added whole.
template <uint THREADS>
__device__ uint add_to_word(uint digit, uint units) {
  return atomicAdd(&counters<THREADS>[subgroup_index() / 2][digit], units);
}

template <uint THREADS>
__device__ uint add_to_counter(uint digit, uint amount) {
  return add_to_word<THREADS>(digit, amount << counter_shift());
}

// Needs a barrier before and after.
template <uint THREADS>
__device__ void clear_counters() {
#pragma unroll
  for (uint i = 0; i < RADIX / 2 / SUBGROUP_WIDTH; ++i) {
    const uint word = i * THREADS + threadIdx.x;
    counters<THREADS>[word / RADIX][word % RADIX] = 0;
  }
}

// Like `add_to_counter(digit, 1)`, for when many lanes have one digit. Atomics on one counter queue up, so one lane
// adds for all that share its digit. The rest of that crowd add 0 to a counter each, which needs no branch.
template <uint THREADS>
__device__ uint take_in_crowd(uint digit) {
  const uint leader = SUBGROUP_WIDTH / 2;
  const uint lane = lane_index();
  const bool in_crowd = digit == __shfl_sync(ALL_LANES, digit, leader);
  const LaneMask crowd = __ballot_sync(ALL_LANES, in_crowd);
  const uint crowd_size = count_lanes(crowd);
  const uint own = uint(!in_crowd);
  const uint amount = lane == leader ? crowd_size : own;
  const uint taken = add_to_counter<THREADS>(amount != 0 ? digit : lane, amount);
  const uint for_crowd = __shfl_sync(ALL_LANES, taken, leader) + (count_lower_lanes(crowd) << counter_shift());
  return in_crowd ? for_crowd : taken;
}

// Takes the next number from the subgroup's counter for `digit`, strictly in the order of the lanes.
template <uint THREADS>
__device__ uint take_in_order(uint digit) {
  const LaneMask peers = lanes_with(digit, 8);
  uint taken = 0;
  if (lane_index() == last_lane(peers)) taken = add_to_counter<THREADS>(digit, count_lanes(peers));
  subgroup_barrier();
  return own_half(__shfl_sync(ALL_LANES, taken, last_lane(peers))) + count_lower_lanes(peers);
}

}  // namespace kernels

#endif
