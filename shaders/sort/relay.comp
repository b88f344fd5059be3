// A whole radix pass in one launch. A workgroup draws a tile, posts the counts of its digits, and orders it in shared
// memory. It writes the tile only once it has counted its next, by when the earlier tiles' counts have arrived.
// On the way it totals the digits of the next pass.
// KEYS_DESCEND is for a descending sort without values, whose check differs. Those with values need only the flip.
// Removes: a launch and a read of the keys, to count them. Remains: half-written sectors.
// Types: u32 u64
#version 460
#include "sort/ledger.glsl"

layout(constant_id = 0) const uint THREADS = RELAY_THREADS;
layout(constant_id = 1) const uint ITEMS = 16;
layout(constant_id = 2) const uint VALUE_WORDS = 0;
layout(constant_id = 3) const uint KEYS_DESCEND = 0;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer given, sorted, spare, given_values, sorted_values, spare_values, state, counts, counter;
  SortParams planned;
};
HAS_LIVE_COUNT(SortParams);
// Differs: CUDA does this where it gathers the arguments.
SortParams p = with_live_count(counter, planned);

#include "common/collectives.glsl"
#include "sort/next_totals.glsl"
#include "sort/ranks.glsl"

const uint TILE = THREADS * ITEMS;
const uint PAIRS = THREADS / SUBGROUP_WIDTH / 2;  // of subgroups
const uint NO_TILE = ~0u;
// A 64-bit place has room for a value's first word beside its tag.
const bool WORD_RIDES = SIZEOF_T == 8;
const bool KEYS_STAY = WORD_RIDES || VALUE_WORDS == 0;

// Differs: in CUDA, the kernel declares this, since its size comes from template arguments.
shared T staged[TILE];
shared uint shifts[RADIX];  // from a digit's places in the staged tile to its places in the target
shared uint ticket;
shared uint failed_tile;  // the latest tile that failed its check

uint passes;
uint digit_shift;
uint own_shift;  // what a thread that minds tiles has added to its digit's
uint begin;      // of that digit's places in the ranked tile
T ahead[ITEMS];
T keys[ITEMS];
uint words[ITEMS];  // of each key's value
uint high_words[ITEMS];
uint placed[ITEMS];  // rows that were staged before: of keys, or of high words if the keys stay
uint placed_words[ITEMS];

uint digit_in(T key) { return uint(key >> digit_shift) % RADIX; }
bool starts_in_floats() { return p.floats != 0 && is_first(passes, p.pass); }
bool ends_in_floats() { return p.floats != 0 && p.pass + 1 == SIZEOF_T; }
uint place_in(uint row) { return first_item(0) + row * SUBGROUP_WIDTH; }

// A tile is ordered by ascending digits in any sort. The bits below the digit descend in a descending one.
T descending_bits() { return (T(KEYS_DESCEND) << digit_shift) - KEYS_DESCEND; }

// The totals include what filled the last pass's ragged tile up.
void find_starts() {
  uint total = 0;
  for (uint first = 0; !minds_squads() && first < p.band; first += LEDGER_BATCH) {
    [[unroll]] for (uint i = 0; i < LEDGER_BATCH; ++i) {
      const uint row = first_band_row(p, p.pass) + min(first + i, p.band - 1);
      total += load_word_early(counts, row * RADIX + thread_index()) * uint(first + i < p.band);
    }
  }
  const uint least = least_digit(p, digit_shift);
  const uint lower = workgroup_exclusive_sum(total);
  if (!minds_squads()) shifts[thread_index()] = lower;
  barrier();
  const uint lesser = lower - shifts[least] + (thread_index() < least ? p.count : 0);
  // The first tile takes this away.
  own_shift = lower - digit_start(p, lesser, min(total, p.count - lower));
}

// The ragged tile is filled up with the key that comes last in it. These loads are like those of `sort/loads`, with
// which NVIDIA's Vulkan driver makes a relay of keys 5% slower.
void load_ahead(uint tile) {
  const uint own = first_item(p.scramble);
  const uint valid = p.count - min(tile * TILE, p.count);
  const Pointer source = advance(pass_source(passes, p.pass, given, sorted, spare), tile * TILE + own);
  if (valid >= TILE) {
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) ahead[i] = load_early(source, i * SUBGROUP_WIDTH);
    return;
  }
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    ahead[i] = ~descending_bits();
    if (own + i * SUBGROUP_WIDTH < valid) ahead[i] = load_early(source, i * SUBGROUP_WIDTH);
  }
}

void fetch_value(Pointer values, uint i) {
  if (VALUE_WORDS == 1) words[i] = load_word_early(values, i * SUBGROUP_WIDTH);
  if (VALUE_WORDS != 2) return;
  const uvec2 both = load_two_words_early(values, i * SUBGROUP_WIDTH);
  words[i] = both.x;
  high_words[i] = both.y;
}

void load_values(uint tile) {
  const uint own = first_item(p.scramble);
  const uint valid = p.count - tile * TILE;
  const Pointer values_from = pass_source(passes, p.pass, given_values, sorted_values, spare_values);
  const Pointer values = advance_words(values_from, uint64_t(tile * TILE + own) * VALUE_WORDS);
  if (valid >= TILE) {
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) fetch_value(values, i);
    return;
  }
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    words[i] = high_words[i] = 0;
    if (own + i * SUBGROUP_WIDTH < valid) fetch_value(values, i);
  }
}

void take_keys() {
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) keys[i] = ahead[i];
  // A loop of one turn or none is a branch that the compiler will not turn into a choice for every key.
  [[dont_unroll]] for (uint turn = 0; turn < uint(starts_in_floats()) * p.floats; ++turn) {
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) keys[i] = ordered_float(keys[i]);
  }
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) digits[i] = digit_in(keys[i]);
}

// Posts the tile's counts, and turns each subgroup's into its first places in the tile.
void lay_out(uint tile) {
  barrier();
  uint pairs[PAIRS];
  uint both = 0;
  [[unroll]] for (uint s = 0; s < PAIRS; ++s) {
    pairs[s] = minds_squads() ? 0 : counters[s][thread_index()];
    both += pairs[s];
  }
  const uint count = both % 65536 + (both >> 16);
  if (!minds_squads()) post_count(p.pass, tile, count);
  begin = workgroup_exclusive_sum(count);
  if (minds_squads()) return;
  uint place = begin;
  [[unroll]] for (uint s = 0; s < PAIRS; ++s) {
    counters[s][thread_index()] = place + ((place + pairs[s]) << 16);
    place += pairs[s] % 65536 + (pairs[s] >> 16);
  }
}

// Records any fall from one place to the next, in these bits. An odd stretch to each thread keeps the banks apart.
void check_order(uint tile, T bits, T inverted) {
  const uint STRETCH = ITEMS | 1;
  const uint first = min(thread_index() * STRETCH, TILE - 1 - STRETCH);
  T numbers[STRETCH + 1];
  [[unroll]] for (uint i = 0; i <= STRETCH; ++i) numbers[i] = (staged[first + i] ^ inverted) & bits;
  uint falls = 0;
  [[unroll]] for (uint i = 0; i < STRETCH; ++i) falls |= uint(numbers[i + 1] < numbers[i]);
  if (falls != 0) atomicExchange(failed_tile, tile);
}

// Keys alone need only keep the order of the earlier passes, and come before those that fill the ragged tile up.
void stage_keys(uint tile) {
  const uint valid = p.count - tile * TILE;
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) staged[places[i]] = keys[i];
  if (valid < TILE) {
    uint first_filler = TILE;
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
      first_filler = min(first_filler, first_item(p.scramble) + i * SUBGROUP_WIDTH < valid ? TILE : places[i]);
    }
    if (first_filler < valid) atomicExchange(failed_tile, tile);
  }
  barrier();
  const T least_sorted = T(1) << (8 * lowest_bit_of(passes) + digit_shift - 8 * p.pass);
  if (is_first(passes, p.pass)) return;
  check_order(tile, (T(RADIX) << digit_shift) - least_sorted, descending_bits());
}

void take_placed_words() {
  [[unroll]] for (uint row = 0; row < ITEMS; ++row) placed_words[row] = uint(staged[place_in(row)]);
}

// Values tell equal keys apart. So tags of digit and origin come first, and must ascend. What comes last stays staged.
void stage_pairs(uint tile) {
  const uint own = first_item(p.scramble);
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    const uint tag = digit_in(keys[i]) * TILE + own + i * SUBGROUP_WIDTH;
    staged[places[i]] = T(WORD_RIDES ? uint64_t(tag) << 32 | words[i] : tag);
  }
  barrier();
  check_order(tile, T(WORD_RIDES ? uint64_t(~0u) << 32 : ~0u), 0);
  if (WORD_RIDES) take_placed_words();
  barrier();
  if (VALUE_WORDS > uint(WORD_RIDES)) {
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) staged[places[i]] = KEYS_STAY ? T(high_words[i]) : keys[i];
    barrier();
    [[unroll]] for (uint row = 0; row < ITEMS; ++row) placed[row] = uint(staged[place_in(row)]);
    barrier();
  }
  if (VALUE_WORDS == 2 && !WORD_RIDES) {
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) staged[places[i]] = T(words[i]);
    barrier();
    take_placed_words();
    barrier();
  }
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) staged[places[i]] =
      KEYS_STAY ? keys[i] : T(VALUE_WORDS == 2 ? high_words[i] : words[i]);
}

// The arguments are constants, but for a workgroup's last tile.
void write_rows(uint valid, bool to_floats) {
  const Pointer target = pass_target(passes, p.pass, sorted, spare);
  const Pointer values_to = pass_target(passes, p.pass, sorted_values, spare_values);
  [[unroll]] for (uint row = 0; row < ITEMS; ++row) {
    const T last = staged[place_in(row)];
    const T key = KEYS_STAY ? last : T(placed[row]);
    const uint destination = place_in(row) + shifts[digit_in(key)];
    if (valid != TILE && place_in(row) >= valid) continue;
    store(target, destination, to_floats ? from_sort_order(key) : key);
    if (VALUE_WORDS == 1) store_word(values_to, destination, WORD_RIDES ? placed_words[row] : uint(last));
    if (VALUE_WORDS == 2)
      store_two_words(values_to, destination, placed_words[row], KEYS_STAY ? placed[row] : uint(last));
  }
}

T key_at(uint at) {
  return sort_order(starts_in_floats(), load(pass_source(passes, p.pass, given, sorted, spare), at));
}

// For a tile that failed its check. A thread goes through all of the keys, and moves those with its digit.
void write_carefully(uint tile, uint first_place) {
  const Pointer target = pass_target(passes, p.pass, sorted, spare);
  const Pointer values_from = pass_source(passes, p.pass, given_values, sorted_values, spare_values);
  const Pointer values_to = pass_target(passes, p.pass, sorted_values, spare_values);
  uint destination = first_place + shifts[thread_index() % RADIX];
  [[dont_unroll]] for (uint at = tile * TILE; at < min(tile * TILE + TILE, p.count); ++at) {
    const T key = key_at(at);
    if (digit_in(key) != thread_index()) continue;
    store(target, destination, ends_in_floats() ? from_sort_order(key) : key);
    [[unroll]] for (uint word = 0; word != VALUE_WORDS; ++word) {
      store_word(values_to, destination * VALUE_WORDS + word, load_word(values_from, at * VALUE_WORDS + word));
    }
    ++destination;
  }
}

// Vulkan does not promise that other workgroups run meanwhile, so rows that do not come are counted here.
void move_shifts(uint tile, uint first_place) {
  uint sum = end_gathering(p.relays);
  const uint end = minds_squads() ? tile / SQUAD * SQUAD : tile;
  [[dont_unroll]] for (uint at = (end - rows_left * (minds_squads() ? SQUAD : 1)) * TILE; at < end * TILE; ++at) {
    sum += uint(digit_in(key_at(at)) == thread_index() % RADIX);
  }
  atomicAdd(shifts[thread_index() % RADIX], minds_squads() ? sum : sum - first_place - own_shift);
  own_shift = sum - first_place;
}

void count_next_digits() { [[unroll]] for (uint i = 0; i < ITEMS; ++i) count_next_digit(keys[i]); }

// The first launch has counted this pass's digit. If that never varies, the next pass still needs its totals.
void count_only(uint tiles) {
  load_ahead(group_index());
  [[dont_unroll]] for (uint tile = group_index(); tile < tiles; tile += group_count()) {
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) keys[i] = ahead[i];
    load_ahead(tile + group_count());
    count_next_digits();
  }
  barrier();
  add_next_totals(p, counts);
}

// Only the first thread draws. A compiler that saw that would share the result between the lanes, and so wait for it.
uint draw_ticket(uint latest) {
  if (thread_index() >= min(p.band, 1u)) return latest;
  return atomicAdd(Words(state).at[STATE_TICKETS + p.pass + thread_index() / 2], thread_index() + 1);
}

void relay() {
  // 1. Draw a tile, and find where each digit starts.
  uint drawn = draw_ticket(0);
  passes = load_word(state, STATE_PASSES);
  const uint offset = SIZEOF_T == 4 ? load_word(state, STATE_OFFSET) : 0;
  const uint cut = load_word(state, STATE_CUT);
  const bool is_left_out = (passes >> p.pass) % 2 == 0;
  const uint relayed = load_word(state, STATE_RELAYED);
  if ((relayed >> p.pass) % 2 == 0 || (is_left_out && p.pass != cut)) return;
  const uint tiles = (p.count + TILE - 1) / TILE;
  digit_shift = 8 * p.pass + offset;
  find_next_pass(p, passes, relayed, offset);
  ledger = advance_words(ledger_after(p, counts), thread_index() % RADIX);
  first_total = min(tiles, LEDGER_RING) + p.pass * (tiles / SQUAD + 1);
  if (thread_index() == 0) ticket = drawn;
  if (thread_index() == 0) failed_tile = NO_TILE;
  clear_next_counts();
  clear_counters();
  barrier();
  if (is_left_out) count_only(tiles);
  uint tile = uniformly(ticket);
  if (is_left_out || tile >= tiles) return;
  load_ahead(tile);
  find_starts();

  begin = 0;
  uint written = 0;
  uint waiting = NO_TILE;
  [[dont_unroll]] while (true) {
    // 2. Rank the keys and post their counts, while those before the staged tile arrive.
    const uint first_place = begin;
    if (tile < tiles) {
      drawn = draw_ticket(drawn);
      take_keys();
      rank_digits(p.crowd);
    }
    begin_gathering(p.pass, written, waiting != NO_TILE ? waiting : 0);
    if (tile < tiles) lay_out(tile);
    if (waiting != NO_TILE) move_shifts(waiting, first_place);
    if (thread_index() == 0) ticket = drawn;
    barrier();

    // The workgroup's last tile, which alone may be ragged, has no other to load beside it.
    if (tile >= tiles) {
      if (uniformly(failed_tile) == waiting) {
        write_carefully(waiting, first_place);
      } else {
        write_rows(min(p.count - waiting * TILE, TILE), ends_in_floats());
      }
      break;
    }

    // 3. Start loading the next tile, and write the staged one.
    const uint upcoming = uniformly(ticket);
    if (VALUE_WORDS != 0) load_values(tile);
    load_ahead(upcoming);
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) places[i] =
        own_half(places[i] + counters[subgroup_index() / 2][digits[i]]);
    if (waiting != NO_TILE) {
      if (uniformly(failed_tile) == waiting) {
        write_carefully(waiting, first_place);
      } else if (ends_in_floats()) {
        write_rows(TILE, true);
      } else {
        write_rows(TILE, false);
      }
      written = waiting;
    }

    // 4. Count the next pass's digits, and stage the ranked tile.
    if (next_shift != 0) count_next_digits();
    barrier();
    clear_counters();
    if (VALUE_WORDS == 0) stage_keys(tile);
    if (VALUE_WORDS != 0) stage_pairs(tile);
    waiting = tile;
    tile = upcoming;
  }
  add_next_totals(p, counts);
}

// Differs: CUDA calls this from a kernel that fills the struct.
void main() { relay(); }
