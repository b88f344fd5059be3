// Ranks keys within a subgroup's stretch of a tile, with a counter in shared memory for each subgroup and digit.
// A key's rank is what its counter held before the key added 1 to it.
// Differs: with no templates, a shader declares THREADS before including this.
#include "sort/peers.glsl"

// Two subgroups share a word, which leaves more room for the tile.
shared uint counters[THREADS / SUBGROUP_WIDTH / 2][RADIX];

uint counter_shift() { return subgroup_index() % 2 * 16; }
uint own_half(uint word) { return (word >> counter_shift()) % 65536; }

// A 1 in the subgroup's half. As a shift, compilers would turn the products with it into two steps each.
uint counter_unit() { return 1 + subgroup_index() % 2 * 65535; }

// Returns the counter's word as it was. No sum carries into the other half, so words can be added whole.
uint add_to_word(uint digit, uint units) { return atomicAdd(counters[subgroup_index() / 2][digit], units); }
uint add_to_counter(uint digit, uint amount) { return add_to_word(digit, amount << counter_shift()); }

// Needs a barrier before and after.
void clear_counters() {
  [[unroll]] for (uint i = 0; i < RADIX / 2 / SUBGROUP_WIDTH; ++i) {
    const uint word = i * THREADS + thread_index();
    counters[word / RADIX][word % RADIX] = 0;
  }
}

// Like `add_to_counter(digit, 1)`, for when many lanes have one digit. Atomics on one counter queue up, so one lane
// adds for all that share its digit. The rest of that crowd add 0 to a counter each, which needs no branch.
uint take_in_crowd(uint digit) {
  const uint leader = SUBGROUP_WIDTH / 2;
  const uint lane = lane_index();
  const bool in_crowd = digit == subgroupShuffle(digit, leader);
  const LaneMask crowd = subgroupBallot(in_crowd);
  const uint crowd_size = count_lanes(crowd);
  const uint own = uint(!in_crowd);
  const uint amount = lane == leader ? crowd_size : own;
  const uint taken = add_to_counter(amount != 0 ? digit : lane, amount);
  const uint for_crowd = subgroupShuffle(taken, leader) + (count_lower_lanes(crowd) << counter_shift());
  return in_crowd ? for_crowd : taken;
}

// Takes the next number from the subgroup's counter for `digit`, strictly in the order of the lanes.
uint take_in_order(uint digit) {
  const LaneMask peers = lanes_with(digit, 8);
  uint taken = 0;
  if (lane_index() == last_lane(peers)) taken = add_to_counter(digit, count_lanes(peers));
  subgroup_barrier();
  return own_half(subgroupShuffle(taken, last_lane(peers))) + count_lower_lanes(peers);
}
