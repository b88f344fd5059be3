// The end of a radix pass. A workgroup takes a run of tiles, orders each by one digit in shared memory, and appends
// each digit's keys to its stream in the output.
// A key's rank comes from one shared atomic. That is stable only if the hardware serves the lanes of a subgroup in
// order, which no API promises, so the order is checked, and a run that fails is done again with ballots.
// If it FEEDS, it totals the digits of the next pass where that is a relay.
// Removes: eight ballots a key, and half-written sectors. Remains: bank conflicts between random digits.
// Types: u32 u64
#version 460
#include "sort/ruler.glsl"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint ITEMS = 16;
layout(constant_id = 2) const uint VALUE_WORDS = 0;
layout(constant_id = 3) const uint GRAIN = 8;
layout(constant_id = 4) const uint FLOATS = 0;
layout(constant_id = 5) const uint DIGIT = BY_BYTE;
layout(constant_id = 6) const uint FEEDS = 0;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer given, sorted, spare, given_values, sorted_values, spare_values, state, counts, counter;
  SortParams planned;
};
// Differs: CUDA does this where it gathers the arguments.
SortParams p = with_live_runs(counter, planned);

#include "sort/loads.glsl"
#include "sort/next_totals.glsl"
#include "sort/streams.glsl"

// Values, or bits outside a field, tell equal keys apart. So their order is checked by tags.
const bool IS_TAGGED = VALUE_WORDS != 0 || DIGIT == BY_FIELD;

shared T staged[ROWS * THREADS];
shared uint disordered;

uint passes;
Ruler ruler;
T keys[ITEMS];
uint low_words[ROWS];  // of the staged 8-byte values that this thread writes
T held_keys[OWN_DIGITS * GRAIN];
uint held_words[(VALUE_WORDS + 1) * OWN_DIGITS * GRAIN];
uint destinations[ROWS];  // of the staged items that this thread writes; ~0 for none

uint digit_in(T key) {
  if (DIGIT == BY_FIELD) return field_digit(p, key);
  return uint(position_of(DIGIT == BY_RULER, ruler, key) >> digit_shift) % RADIX;
}

// All passes over floats share one kernel, since a kernel's first launch waits for its code to come from DRAM.
bool starts_in_floats() { return FLOATS != 0 && is_first(passes, p.pass); }
bool ends_in_floats() { return FLOATS != 0 && DIGIT == BY_BYTE && p.pass + 1 == SIZEOF_T; }

bool feeds_relay() { return FEEDS != 0 && next_shift != 0; }

// Each subgroup reads back one stretch of the places.
uint place_in(uint row) { return subgroup_index() * ROWS * SUBGROUP_WIDTH + lane_index() + row * SUBGROUP_WIDTH; }

// A tile is ordered by ascending digits in any sort. The bits below the digit descend in a descending one.
T descending_bits() { return (T(p.flip % 2) << digit_shift) - p.flip % 2; }

// Records any fall from one place to the next, in these bits. An odd stretch to each thread keeps the banks apart.
void check_order(T bits, T inverted) {
  const uint STRETCH = ROWS | 1;
  const uint first = min(thread_index() * STRETCH, ROWS * THREADS - 1 - STRETCH);
  T numbers[STRETCH + 1];
  [[unroll]] for (uint i = 0; i <= STRETCH; ++i) {
    numbers[i] = (position_of(DIGIT == BY_RULER, ruler, staged[first + i]) ^ inverted) & bits;
  }
  uint first_fall = ROWS * THREADS;
  [[unroll]] for (uint i = STRETCH; i != 0; --i) first_fall = numbers[i] < numbers[i - 1] ? i : first_fall;
  if (first + first_fall < filled) atomicAdd(disordered, 1u);
}

// The keys of a tile that the quick way takes. Only tags can check a ragged one.
uint valid_in(uint tile) { return IS_TAGGED ? min(p.count - tile * TILE, TILE) : TILE; }

void load_ahead(uint tile) {
  const uint own = first_item(p.scramble);
  const Pointer from = advance(pass_source(passes, p.pass, given, sorted, spare), tile * TILE + own);
  load_keys(from, own, valid_in(tile));
}

// Takes the keys that were loaded ahead. Those that fill a ragged tile up get the last digit.
void take_keys(uint tile, uint own, uint conversions) {
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) keys[i] = ahead[i];
  // A loop of one turn or none is a branch that the compiler will not turn into a choice for every key.
  [[dont_unroll]] for (uint turn = 0; turn < conversions; ++turn) {
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) keys[i] = ordered_float(keys[i]);
  }
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) digits[i] = digit_in(keys[i]);
  if (valid_in(tile) != TILE) {
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) digits[i] =
        own + i * SUBGROUP_WIDTH < valid_in(tile) ? digits[i] : RADIX - 1;
  }
}

void find_places(bool may_hold, uint fillers) {
  lay_out(may_hold, fillers);
  barrier();
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) places[i] =
      own_half(places[i] + counters[subgroup_index() / 2][digits[i]]);
}

// Stages tags of digit and origin, which must ascend.
void check_origins(uint tile, uint own) {
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    staged[places[i]] = T((digits[i] + tile) * TILE + own + i * SUBGROUP_WIDTH);
  }
  [[unroll]] for (uint k = 0; k < OWN_DIGITS * GRAIN; ++k) {
    if (was_held(k)) staged[new_place_of(k)] = T((own_digit(k / GRAIN) + tile) * TILE);
  }
  barrier();
  check_order(~T(0), 0);
  barrier();
}

// Each digit's keys follow those that the last tile held back.
void stage_keys() {
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) staged[places[i]] = keys[i];
  [[unroll]] for (uint k = 0; k < OWN_DIGITS * GRAIN; ++k) {
    if (was_held(k)) staged[new_place_of(k)] = held_keys[k];
  }
  barrier();
  clear_counters();
  if (VALUE_WORDS == 0) barrier();
}

// Reads the subgroup's rows of staged keys, and writes those that are not held back.
void write_keys(bool to_floats) {
  const Pointer target = pass_target(passes, p.pass, sorted, spare);
  T placed[ROWS];
  Stream their_streams[ROWS];
  [[unroll]] for (uint row = 0; row < ROWS; ++row) placed[row] = staged[place_in(row)];
  [[unroll]] for (uint row = 0; row < ROWS; ++row) their_streams[row] = streams[digit_in(placed[row])];
  [[unroll]] for (uint row = 0; row < ROWS; ++row) {
    const bool is_written = place_in(row) < end_of(their_streams[row]);
    const uint destination = place_in(row) + shift_of(their_streams[row]);
    if (is_written) store(target, destination, to_floats ? from_sort_order(placed[row]) : placed[row]);
    destinations[row] = is_written ? destination : ~0u;
  }
}

void hold_keys() {
  [[unroll]] for (uint k = 0; k < OWN_DIGITS * GRAIN; ++k) {
    if (is_held(k)) held_keys[k] = staged[held_place_of(k)];
  }
}

// Moves one word of each value through its key's place. The last writes them.
void move_value_word(uint word, Pointer values_to) {
  const uint kept = word * OWN_DIGITS * GRAIN;
  barrier();
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) staged[places[i]] = T(words[word][i]);
  [[unroll]] for (uint k = 0; k < OWN_DIGITS * GRAIN; ++k) {
    if (was_held(k)) staged[new_place_of(k)] = T(held_words[kept + k]);
  }
  barrier();
  [[unroll]] for (uint row = 0; row < ROWS; ++row) {
    const uint value = uint(staged[place_in(row)]);
    if (word == 0) low_words[row] = value;
    if (destinations[row] == ~0u || word + 1 != VALUE_WORDS) continue;
    if (VALUE_WORDS == 1) store_word(values_to, destinations[row], value);
    if (VALUE_WORDS == 2) store_two_words(values_to, destinations[row], low_words[row], value);
  }
  [[unroll]] for (uint k = 0; k < OWN_DIGITS * GRAIN; ++k) {
    if (is_held(k)) held_words[kept + k] = uint(staged[held_place_of(k)]);
  }
}

// The quick way, once the first tile's loads have started. Returns whether all tiles passed the check.
bool scatter_quickly(uint first, uint end) {
  const uint own = first_item(p.scramble);
  const Pointer values_from = pass_source(passes, p.pass, given_values, sorted_values, spare_values);
  const Pointer values_to = pass_target(passes, p.pass, sorted_values, spare_values);
  const uint conversions = starts_in_floats() ? p.floats : 0;
  const T sorted_bits = (T(RADIX) << digit_shift) - (T(1) << (8 * lowest_bit_of(passes) + digit_shift - 8 * p.pass));

  clear_counters();
  barrier();
  [[dont_unroll]] for (uint tile = first; tile < end; ++tile) {
    // 1. Rank the keys.
    const Pointer values = advance_words(values_from, uint64_t(tile * TILE + own) * VALUE_WORDS);
    take_keys(tile, own, conversions);
    if (VALUE_WORDS != 0) load_values(values, own, valid_in(tile));
    rank_digits(p.crowd);

    // 2. Start loading the next tile, and put this one in order in shared memory.
    load_ahead(min(tile + 1, end - 1));
    if (feeds_relay()) {
      [[unroll]] for (uint i = 0; i < ITEMS; ++i) count_next_digit(keys[i]);
    }
    find_places(tile + 1 < end, TILE - valid_in(tile));
    if (IS_TAGGED) check_origins(tile, own);
    stage_keys();

    // 3. Without values, check that the order of earlier passes is kept. Write the keys, and then their values.
    if (!IS_TAGGED && !is_first(passes, p.pass)) check_order(sorted_bits, descending_bits());
    if (ends_in_floats()) {
      write_keys(true);
    } else {
      write_keys(false);
    }
    hold_keys();
    [[unroll]] for (uint word = 0; word != VALUE_WORDS; ++word) move_value_word(word, values_to);
  }
  barrier();
  return disordered == 0;
}

// Follows `scatter_carefully`, which leaves each key's destination where the key was staged.
void move_values_carefully(uint tile, uint valid) {
  const uint own = first_item(0);
  const Pointer values_from = pass_source(passes, p.pass, given_values, sorted_values, spare_values);
  const Pointer values_to = pass_target(passes, p.pass, sorted_values, spare_values);
  [[dont_unroll]] for (uint word = 0; word != VALUE_WORDS; ++word) {
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
      words[0][i] =
          load_word(values_from, (tile * TILE + min(own + i * SUBGROUP_WIDTH, valid - 1)) * VALUE_WORDS + word);
    }
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
      const uint at = own + i * SUBGROUP_WIDTH;
      if (at < valid) store_word(values_to, uint(staged[at]) * VALUE_WORDS + word, words[0][i]);
    }
  }
}

// The careful way, for a ragged tile without tags and for runs that failed the check: ballots, and stores straight from
// the lanes.
void scatter_carefully(uint tile) {
  const uint valid = min(p.count - tile * TILE, TILE);
  const uint own = first_item(0);
  // The loops below stop at the last row that has keys. A constant trip count also slows the whole kernel in Vulkan.
  // Differs: at lavapipe's narrow widths they take every row, so that all subgroups pass equally many barriers.
  const uint covered = SUBGROUP_WIDTH < 32 ? TILE : valid;
  const uint end = min(own - lane_index() + SUBGROUP_WIDTH * ITEMS, covered) + lane_index();
  const Pointer from = advance(pass_source(passes, p.pass, given, sorted, spare), tile * TILE);
  const Pointer target = pass_target(passes, p.pass, sorted, spare);
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) keys[i] = load(from, min(own + i * SUBGROUP_WIDTH, valid - 1));
  barrier();
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    staged[own + i * SUBGROUP_WIDTH] = sort_order(starts_in_floats(), keys[i]);
  }
  clear_counters();
  barrier();
  [[dont_unroll]] for (uint at = own; at < end; at += SUBGROUP_WIDTH) { add_to_counter(digit_in(staged[at]), 1); }
  lay_out(false, 0);
  barrier();
  // The copies of the last key that pad the rows come after it, and so take no valid key's destination.
  [[dont_unroll]] for (uint at = own; at < end; at += SUBGROUP_WIDTH) {
    const uint digit = digit_in(staged[at]);
    const uint destination = take_in_order(digit) + shift_of(streams[digit]);
    if (at < valid) store(target, destination, ends_in_floats() ? from_sort_order(staged[at]) : staged[at]);
    if (at < valid && feeds_relay()) count_next_digit(staged[at]);
    staged[at] = T(destination);
  }
  move_values_carefully(tile, valid);
}

void main() {
  passes = DIGIT == BY_FIELD ? 1u << p.pass : load_word(state, STATE_PASSES);
  if (group_index() >= p.runs || (passes >> p.pass) % 2 == 0) return;
  const uint relayed = load_word(state, STATE_RELAYED);
  if (is_by_value(p, state) != (DIGIT == BY_RULER) || (relayed >> p.pass) % 2 != 0) return;
  if (DIGIT == BY_RULER) ruler = load_ruler(state);
  const uint offset = SIZEOF_T == 4 ? load_word(state, STATE_OFFSET) : 0;
  digit_shift = 8 * p.pass + offset;
  find_next_pass(p, passes, relayed, offset);
  // The last run ends in the ragged tile and takes longest, so it goes first.
  const uint run = p.runs - 1 - group_index();
  const uint first = first_tile(p, run);
  const uint end = min(first_tile(p, run + 1), (p.count + TILE - 1) / TILE);
  const uint quick_end = IS_TAGGED ? end : min(end, p.count / TILE);
  if (first < quick_end) load_ahead(first);
  if (thread_index() == 0) disordered = 0;
  // Rows for held keys are read whole, though no place beyond the filled ones counts.
  [[unroll]] for (uint row = ITEMS; row != ROWS; ++row) staged[row * THREADS + thread_index()] = 0;
  if (feeds_relay()) clear_next_counts();
  open_streams(run);
  uint tile = max(first, quick_end);
  if (first < quick_end && !scatter_quickly(first, quick_end)) {
    memoryBarrierBuffer();  // other threads are about to write the same destinations again
    if (feeds_relay()) clear_next_counts();
    open_streams(run);
    tile = first;
  }
  [[dont_unroll]] for (; tile < end; ++tile) scatter_carefully(tile);
  if (feeds_relay()) barrier();
  if (feeds_relay()) add_next_totals(p, counts);
}
