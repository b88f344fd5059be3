// The end of a radix pass. A workgroup takes a run of tiles, orders each by one digit in shared memory, and appends
// each digit's keys to its stream in the output.
// A key's rank comes from one shared atomic. That is stable only if the hardware serves the lanes of a subgroup in
// order, which no API promises, so the order is checked, and a run that fails is done again with ballots.
// A sector that is written in two halves costs a read from DRAM, so keys past a stream's last multiple of GRAIN are
// held back for the next tile.
// Where most 64-bit keys go to a few streams, it also notes their next digits, and the next count reads only those.
// Over many streams, the half-written sectors of those bytes would cost more than that saves.
// Differs: GLSL's helpers are functions over globals; CUDA's are lambdas, which see the template arguments.
// Removes: eight ballots a key, and half-written sectors. Remains: bank conflicts between random digits.
// Types: u32 u64
#version 460
#extension GL_EXT_shader_8bit_storage : require
#include "sort/passes.glsl"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint ITEMS = 16;
layout(constant_id = 2) const uint VALUE_WORDS = 0;
layout(constant_id = 3) const uint GRAIN = 8;
layout(constant_id = 4) const uint TO_FLOATS = 0;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer given, sorted, spare, given_values, sorted_values, spare_values, state, counts;
  SortParams p;
};

#include "common/collectives.glsl"

const uint SUBGROUPS = THREADS / SUBGROUP_WIDTH;
const uint TILE = THREADS * ITEMS;
const uint OWN_DIGITS = (RADIX + THREADS - 1) / THREADS;
const uint SUM_BATCH = OWN_DIGITS == 1 ? 16 : 1;
// Room for held keys, a little more than random keys need.
const uint ROWS = ITEMS + (GRAIN / 2 * RADIX + THREADS - 1) / THREADS;

shared T staged[ROWS * THREADS];
// A counter for each subgroup and digit. Two subgroups share a word, which leaves more room for the tile.
shared uint counters[SUBGROUPS / 2 * RADIX];
shared Stream streams[RADIX];
shared uint filled;
shared uint disordered;
shared uint in_wide_streams;

uint noted_pass = 0;  // whose digits are noted, if any are

// Each thread minds the streams of its own digits.
uint next[OWN_DIGITS];         // where the first unwritten key goes
uint begin[OWN_DIGITS];        // the digit's first place in this tile
uint written[OWN_DIGITS];      // the end of its places that are written
uint held_before[OWN_DIGITS];  // keys that the last tile left over
uint held[OWN_DIGITS];         // keys that this tile leaves over
T held_keys[OWN_DIGITS * GRAIN];
uint held_words[(VALUE_WORDS + 1) * OWN_DIGITS * GRAIN];
uint destinations[ROWS];  // of the staged items that this thread writes; ~0 for none

uint own_digit(uint d) { return thread_index() * OWN_DIGITS + d; }
bool owns_digits() { return THREADS <= RADIX || own_digit(0) < RADIX; }

// A thread has GRAIN slots for each of its digits. Slot `k` moves its item from one tile's places to the next's.
bool is_held(uint k) { return k % GRAIN != GRAIN - 1 && k % GRAIN < held[k / GRAIN]; }
bool was_held(uint k) { return k % GRAIN != GRAIN - 1 && k % GRAIN < held_before[k / GRAIN]; }
uint held_place_of(uint k) { return written[k / GRAIN] + k % GRAIN; }
uint new_place_of(uint k) { return begin[k / GRAIN] + k % GRAIN; }

// Each subgroup reads back one stretch of the places, a row at a time.
uint place_in(uint row) { return subgroup_index() * ROWS * SUBGROUP_WIDTH + lane_index() + row * SUBGROUP_WIDTH; }

uint counter_word(uint digit) { return subgroup_index() / 2 * RADIX + digit; }
uint counter_shift() { return subgroup_index() % 2 * 16; }
uint own_half(uint word) { return (word >> counter_shift()) % 65536; }

// Returns the counter's word as it was. No sum carries into the other half, so words can be added whole.
uint add_to_counter(uint digit, uint amount) {
  return atomicAdd(counters[counter_word(digit)], amount << counter_shift());
}

// Needs a barrier before and after.
void clear_counters() {
  [[unroll]] for (uint i = 0; i < RADIX / 2 / SUBGROUP_WIDTH; ++i) counters[i * THREADS + thread_index()] = 0;
}

// A stream starts after all lower digits, the earlier bands, and the earlier runs of its own band.
void open_streams(uint run, uint passes) {
  const bool may_note = SIZEOF_T == 8 && p.may_note != 0;
  if (may_note && thread_index() == 0) in_wide_streams = 0;
  uint totals[OWN_DIGITS];
  uint own_total = 0;
  const uint band = run / p.band;
  [[unroll]] for (uint d = 0; d < OWN_DIGITS; ++d) {
    const Pointer column = advance_words(counts, own_digit(d) % RADIX);
    next[d] = 0;
    totals[d] = 0;
    for (uint first = 0; owns_digits() && first < p.band; first += SUM_BATCH) {
      [[unroll]] for (uint i = 0; i < SUM_BATCH; ++i) {
        const uint k = first + i;
        const uint of_band = load_word(column, (first_band_row(p, p.pass) + min(k, p.bands - 1)) * RADIX);
        const uint of_run = load_word(column, min(band * p.band + k, run) * RADIX);
        next[d] += (k < band ? of_band : 0) + (band * p.band + k < run ? of_run : 0);
        totals[d] += k < p.bands ? of_band : 0;
      }
    }
    own_total += totals[d];
    held[d] = 0;
  }
  uint lower = workgroup_exclusive_sum(own_total);
  if (own_digit(0) == RADIX / 2) filled = lower;
  [[unroll]] for (uint d = 0; d < OWN_DIGITS; ++d) {
    if (may_note && totals[d] > p.count / 16) atomicAdd(in_wide_streams, totals[d]);
  }
  barrier();
  if (may_note) {
    const uint later = passes % (1u << MOST_PASSES) >> (p.pass + 1);
    noted_pass = later != 0 && in_wide_streams > p.count / 2 ? p.pass + 1 + findLSB(later) : 0;
    if (run == 0 && thread_index() == 0) store_word(state, STATE_NOTED, uint(noted_pass != 0));
  }
  // In the top digit of a signed integer, the upper half comes first.
  if (p.flip != 0) lower += own_digit(0) < RADIX / 2 ? p.count - filled : 0 - filled;
  [[unroll]] for (uint d = 0; d < OWN_DIGITS; ++d) {
    next[d] += lower;
    lower += totals[d];
  }
}

// Turns each subgroup's counts into its first places in the tile, and moves the streams on.
void lay_out(bool may_hold) {
  barrier();
  uint pairs[OWN_DIGITS][SUBGROUPS / 2];
  uint sizes[OWN_DIGITS];
  uint own_sum = 0;  // places in the low half, held keys in the high half
  [[unroll]] for (uint d = 0; d < OWN_DIGITS; ++d) {
    uint both = 0;
    [[unroll]] for (uint s = 0; s < SUBGROUPS / 2; ++s) {
      pairs[d][s] = owns_digits() ? counters[s * RADIX + own_digit(d)] : 0;
      both += pairs[d][s];
    }
    held_before[d] = held[d];
    sizes[d] = held[d] + both % 65536 + (both >> 16);
    held[d] = may_hold ? min((next[d] + sizes[d]) % GRAIN, sizes[d]) : 0;
    own_sum += sizes[d] + (held[d] << 16);
  }
  uint sum = workgroup_exclusive_sum(own_sum);
  if (!owns_digits()) return;
  [[unroll]] for (uint d = 0; d < OWN_DIGITS; ++d) {
    begin[d] = sum % 65536;
    sum += sizes[d] + (held[d] << 16);
    if (sum >> 16 > ROWS * THREADS - TILE) held[d] = 0;
    written[d] = begin[d] + sizes[d] - held[d];
    streams[own_digit(d)] = Stream(next[d] - begin[d], written[d]);
    next[d] += sizes[d] - held[d];
    uint place = begin[d] + held_before[d];
    [[unroll]] for (uint s = 0; s < SUBGROUPS / 2; ++s) {
      const uint both = pairs[d][s];
      counters[s * RADIX + own_digit(d)] = place + ((place + both) << 16);
      place += both % 65536 + (both >> 16);
    }
    if (own_digit(d) == RADIX - 1) filled = place;
  }
}

// Takes the next number from the subgroup's counter for `digit`. Atomics on one counter queue up, so one lane goes
// for all that share the likeliest digit. The others add nothing to a counter each, which needs no branch.
uint take_in_crowd(uint digit) {
  const LaneMask paired = subgroupBallot(digit == subgroupShuffleXor(digit, 1));
  const uint leader = last_lane(paired | subgroupBallot(lane_index() == 0));
  const bool in_crowd = digit == subgroupShuffle(digit, leader);
  const LaneMask crowd = subgroupBallot(in_crowd);
  const uint crowd_size = count_lanes(crowd);
  const uint amount = in_crowd ? (lane_index() == leader ? crowd_size : 0) : 1;
  const uint taken = add_to_counter(amount != 0 ? digit : lane_index(), amount);
  const uint for_crowd = subgroupShuffle(taken, leader) + (count_lower_lanes(crowd) << counter_shift());
  return in_crowd ? for_crowd : taken;
}

// The same, strictly in the order of the lanes.
uint take_in_order(uint digit) {
  LaneMask peers = subgroupBallot(true);
  [[unroll]] for (uint bit = 0; bit < 8; ++bit) {
    const bool is_set = (digit & (1u << bit)) != 0;
    const LaneMask with_bit = subgroupBallot(is_set);
    peers &= is_set ? with_bit : ~with_bit;
  }
  uint taken = 0;
  if (lane_index() == last_lane(peers)) taken = add_to_counter(digit, count_lanes(peers));
  subgroup_barrier();
  return own_half(subgroupShuffle(taken, last_lane(peers))) + count_lower_lanes(peers);
}

// Differs: storing a byte needs a device feature, which only the module for 64-bit keys asks for.
#ifdef TYPE_u64
layout(buffer_reference, std430, buffer_reference_align = 1) buffer Note { uint8_t digit; };
void note(uint destination, T key) {
  Note(notes_after(p, counts) + destination).digit = uint8_t(digit_of(key, noted_pass));
}
#else
void note(uint destination, T key) {}
#endif

// The careful way, for the ragged tile and for runs that failed the check: ballots, and stores straight from the lanes.
void scatter_carefully(uint tile, uint passes) {
  const uint valid = min(p.count - tile * TILE, TILE);
  const uint own = subgroup_index() * SUBGROUP_WIDTH * ITEMS + lane_index();
  // The loops below stop at the last row that has keys. A constant trip count also slows the whole kernel in Vulkan.
  // Differs: at lavapipe's narrow widths they take every row, so that all subgroups pass equally many barriers.
  const uint covered = SUBGROUP_WIDTH < 32 ? TILE : valid;
  const uint end = min(own - lane_index() + SUBGROUP_WIDTH * ITEMS, covered) + lane_index();
  const Pointer from = advance(pass_source(passes, p.pass, given, sorted, spare), tile * TILE);
  const Pointer target = pass_target(passes, p.pass, sorted, spare);
  T keys[ITEMS];
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) keys[i] = load(from, min(own + i * SUBGROUP_WIDTH, valid - 1));
  barrier();
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    staged[own + i * SUBGROUP_WIDTH] = sort_order(p.floats != 0 && is_first(passes, p.pass), keys[i]);
  }
  clear_counters();
  barrier();
  [[dont_unroll]] for (uint at = own; at < end; at += SUBGROUP_WIDTH) {
    add_to_counter(digit_of(staged[at], p.pass), 1);
  }
  lay_out(false);
  barrier();
  // The copies of the last key that pad the rows come after it, and so take no valid key's destination.
  [[dont_unroll]] for (uint at = own; at < end; at += SUBGROUP_WIDTH) {
    const uint digit = digit_of(staged[at], p.pass);
    const uint destination = take_in_order(digit) + shift_of(streams[digit]);
    if (at < valid) store(target, destination, TO_FLOATS != 0 ? from_sort_order(staged[at]) : staged[at]);
    if (noted_pass != 0 && at < valid) note(destination, staged[at]);
    staged[at] = T(destination);
  }
  const Pointer values_from = pass_source(passes, p.pass, given_values, sorted_values, spare_values);
  const Pointer values_to = pass_target(passes, p.pass, sorted_values, spare_values);
  [[dont_unroll]] for (uint word = 0; word != VALUE_WORDS; ++word) {
    uint words[ITEMS];
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
      words[i] = load_word(values_from, (tile * TILE + min(own + i * SUBGROUP_WIDTH, valid - 1)) * VALUE_WORDS + word);
    }
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
      const uint at = own + i * SUBGROUP_WIDTH;
      if (at < valid) store_word(values_to, uint(staged[at]) * VALUE_WORDS + word, words[i]);
    }
  }
}

// Notes any fall from one place to the next, in these bits. An odd stretch to each thread keeps the banks apart.
void check_order(T bits) {
  const uint STRETCH = ROWS | 1;
  const uint first = min(thread_index() * STRETCH, ROWS * THREADS - 1 - STRETCH);
  T numbers[STRETCH + 1];
  [[unroll]] for (uint i = 0; i <= STRETCH; ++i) numbers[i] = staged[first + i] & bits;
  uint first_fall = ROWS * THREADS;
  [[unroll]] for (uint i = STRETCH; i != 0; --i) first_fall = numbers[i] < numbers[i - 1] ? i : first_fall;
  if (first + first_fall < filled) atomicAdd(disordered, 1u);
}

// Reads the subgroup's rows of staged keys, and writes those that are not held back.
void write_keys(uint passes) {
  const Pointer target = pass_target(passes, p.pass, sorted, spare);
  T keys[ROWS];
  Stream their_streams[ROWS];
  [[unroll]] for (uint row = 0; row < ROWS; ++row) keys[row] = staged[place_in(row)];
  [[unroll]] for (uint row = 0; row < ROWS; ++row) their_streams[row] = streams[digit_of(keys[row], p.pass)];
  [[unroll]] for (uint row = 0; row < ROWS; ++row) {
    const bool is_written = place_in(row) < end_of(their_streams[row]);
    const uint destination = place_in(row) + shift_of(their_streams[row]);
    if (is_written) store(target, destination, TO_FLOATS != 0 ? from_sort_order(keys[row]) : keys[row]);
    destinations[row] = is_written ? destination : ~0u;
  }
  if (noted_pass == 0) return;
  [[unroll]] for (uint row = 0; row < ROWS; ++row) {
    if (destinations[row] != ~0u) note(destinations[row], keys[row]);
  }
}

// The quick way, for whole tiles. Returns whether they all passed the check.
bool scatter_quickly(uint first, uint end, uint passes) {
  const uint own = subgroup_index() * SUBGROUP_WIDTH * ITEMS + (lane_index() ^ p.scramble);
  const Pointer source = advance(pass_source(passes, p.pass, given, sorted, spare), own);
  const Pointer values_from = pass_source(passes, p.pass, given_values, sorted_values, spare_values);
  const Pointer values_to = pass_target(passes, p.pass, sorted_values, spare_values);
  const uint conversions = is_first(passes, p.pass) ? p.floats : 0;
  const T sorted_bits = (~T(0) >> (8 * (SIZEOF_T - 1 - p.pass))) & (~T(0) << (8 * findLSB(passes)));

  T ahead[ITEMS];
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) ahead[i] = load(advance(source, first * TILE), i * SUBGROUP_WIDTH);
  clear_counters();
  barrier();
  [[dont_unroll]] for (uint tile = first; tile < end; ++tile) {
    // 1. Take the keys that were loaded ahead, and start loading their values.
    T keys[ITEMS];
    uint words[ITEMS];
    const Pointer values = advance_words(values_from, uint64_t(tile * TILE + own) * VALUE_WORDS);
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
      keys[i] = ahead[i];
      if (VALUE_WORDS != 0) words[i] = load_word_early(values, i * SUBGROUP_WIDTH * VALUE_WORDS);
    }
    // A loop of one turn or none is a branch that the compiler will not turn into a choice for every key.
    [[dont_unroll]] for (uint turn = 0; turn < conversions; ++turn) {
      [[unroll]] for (uint i = 0; i < ITEMS; ++i) keys[i] = ordered_float(keys[i]);
    }

    // 2. Rank each key among those with its digit in the subgroup's stretch of the tile.
    uint digits[ITEMS];
    uint places[ITEMS];
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) digits[i] = digit_of(keys[i], p.pass);
    if (count_lanes(subgroupBallot(digits[0] == subgroupShuffleXor(digits[0], 1))) >= p.crowd) {
      [[unroll]] for (uint i = 0; i < ITEMS; ++i) places[i] = take_in_crowd(digits[i]);
    } else {
      [[unroll]] for (uint i = 0; i < ITEMS; ++i) places[i] = add_to_counter(digits[i], 1);
    }

    // 3. Start loading the next tile. Lay this one out, which makes the ranks places.
    const Pointer upcoming = advance(source, min(tile + 1, end - 1) * TILE);
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) ahead[i] = load_early(upcoming, i * SUBGROUP_WIDTH);
    lay_out(tile + 1 < end);
    barrier();
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) places[i] = own_half(places[i] + counters[counter_word(digits[i])]);

    // 4. With values, equal keys can be told apart: check that tags of digit and origin come out ascending.
    if (VALUE_WORDS != 0) {
      [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
        staged[places[i]] = T((digits[i] + tile) * TILE + own + i * SUBGROUP_WIDTH);
      }
      [[unroll]] for (uint k = 0; k < OWN_DIGITS * GRAIN; ++k) {
        if (was_held(k)) staged[new_place_of(k)] = T((own_digit(k / GRAIN) + tile) * TILE);
      }
      barrier();
      check_order(~T(0));
      barrier();
    }

    // 5. Place the keys, after those held back.
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) staged[places[i]] = keys[i];
    [[unroll]] for (uint k = 0; k < OWN_DIGITS * GRAIN; ++k) {
      if (was_held(k)) staged[new_place_of(k)] = held_keys[k];
    }
    barrier();
    clear_counters();
    if (VALUE_WORDS == 0) barrier();

    // 6. Write them, and keep the rest for the next tile. Without values, check that the digits sorted so far ascend.
    write_keys(passes);
    if (VALUE_WORDS == 0) check_order(sorted_bits);
    [[unroll]] for (uint k = 0; k < OWN_DIGITS * GRAIN; ++k) {
      if (is_held(k)) held_keys[k] = staged[held_place_of(k)];
    }

    // 7. Move the values through the same places, a word at a time.
    [[unroll]] for (uint word = 0; word != VALUE_WORDS; ++word) {
      const uint kept = word * OWN_DIGITS * GRAIN;
      barrier();
      [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
        staged[places[i]] = T(words[i]);
        if (word + 1 != VALUE_WORDS) words[i] = load_word_early(values, i * SUBGROUP_WIDTH * VALUE_WORDS + word + 1);
      }
      [[unroll]] for (uint k = 0; k < OWN_DIGITS * GRAIN; ++k) {
        if (was_held(k)) staged[new_place_of(k)] = T(held_words[kept + k]);
      }
      barrier();
      [[unroll]] for (uint row = 0; row < ROWS; ++row) {
        const uint value = uint(staged[place_in(row)]);
        if (destinations[row] != ~0u) store_word(values_to, destinations[row] * VALUE_WORDS + word, value);
      }
      [[unroll]] for (uint k = 0; k < OWN_DIGITS * GRAIN; ++k) {
        if (is_held(k)) held_words[kept + k] = uint(staged[held_place_of(k)]);
      }
    }
  }
  barrier();
  return disordered == 0;
}

void main() {
  const uint passes = load_word(state, STATE_PASSES);
  if (group_index() >= p.runs || (passes >> p.pass) % 2 == 0) return;
  // The last run ends in the ragged tile and takes longest, so it goes first.
  const uint run = p.runs - 1 - group_index();
  const uint first = first_tile(p, run);
  const uint end = first_tile(p, run + 1);
  const uint whole_end = min(end, p.count / TILE);
  if (thread_index() == 0) disordered = 0;
  open_streams(run, passes);
  uint tile = whole_end;
  if (first < whole_end && !scatter_quickly(first, whole_end, passes)) {
    memoryBarrierBuffer();  // other threads are about to write the same destinations again
    open_streams(run, passes);
    tile = first;
  }
  [[dont_unroll]] for (; tile < end; ++tile) scatter_carefully(tile, passes);
}
