// Ranks the keys of a tile by their digits. Each subgroup takes one stretch of the tile, a row at a time.
// A key's rank comes from one shared atomic. That is stable only if the hardware serves the lanes of a subgroup in
// order, which no API promises, so the caller must check the order.
// Differs: with no templates, a shader declares THREADS and ITEMS before including this.
#include "sort/counters.glsl"

uint digits[ITEMS];
uint places[ITEMS];  // first the counters' words, as `add_to_counter` returns them

uint first_item(uint scramble) { return subgroup_index() * SUBGROUP_WIDTH * ITEMS + (lane_index() ^ scramble); }

// For when one digit is common in all rows. Its keys are numbered in a register, and its counter is set at the end.
void rank_around(uint common_digit) {
  const uint lane = lane_index();
  const uint unit = counter_unit();
  uint crowd_size = 0;
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    const bool in_crowd = digits[i] == common_digit;
    const LaneMask crowd = subgroupBallot(in_crowd);
    const uint taken = add_to_word(in_crowd ? lane : digits[i], in_crowd ? 0 : unit);
    const uint numbered = crowd_size + count_lower_lanes(crowd) * unit;
    places[i] = in_crowd ? numbered : taken;
    crowd_size += count_lanes(crowd) * unit;
  }
  add_to_word(common_digit ^ lane, lane == 0 ? crowd_size : 0);
}

// The same for two digits. One function with a flag would make NVIDIA's Vulkan driver guard every ballot with a call.
void rank_around_two(uint a, uint b) {
  const uint lane = lane_index();
  const uint unit = counter_unit();
  uint size_a = 0;
  uint size_b = 0;
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    const bool is_a = digits[i] == a;
    const bool is_b = digits[i] == b;
    const LaneMask with_a = subgroupBallot(is_a);
    const LaneMask with_b = subgroupBallot(is_b);
    const bool in_crowd = is_a || is_b;
    const uint taken = add_to_word(in_crowd ? lane : digits[i], in_crowd ? 0 : unit);
    const uint numbered = (is_a ? size_a : size_b) + count_lower_lanes(is_a ? with_a : with_b) * unit;
    places[i] = in_crowd ? numbered : taken;
    size_a += count_lanes(with_a) * unit;
    size_b += count_lanes(with_b) * unit;
  }
  add_to_word(a ^ lane, lane == 0 ? size_a : 0);
  add_to_word(b ^ lane, lane == 0 ? size_b : 0);
}

// Ranks each key among those with its digit in the subgroup's stretch of the tile.
void rank_digits(uint crowd_from) {
  const bool is_paired = digits[0] == subgroupShuffleXor(digits[0], 1);
  const bool is_steady = is_paired && digits[0] == digits[ITEMS - 1];
  const LaneMask steady = subgroupBallot(is_steady);
  if (count_lanes(steady) != 0) {
    const uint first = subgroupShuffle(digits[0], last_lane(steady));
    const LaneMask others = subgroupBallot(is_steady && digits[0] != first);
    if (count_lanes(others) != 0) {
      rank_around_two(first, subgroupShuffle(digits[0], last_lane(others)));
    } else {
      rank_around(first);
    }
  } else if (count_lanes(subgroupBallot(is_paired)) >= crowd_from) {
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) places[i] = take_in_crowd(digits[i]);
  } else {
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) places[i] = add_to_counter(digits[i], 1);
  }
}
