// The last launch of the sample sort. A workgroup gathers one interval's pieces from all the tiles, sorts them in
// shared memory by way of bins, and writes the keys and their values. An interval that is too long for that is sorted a
// batch at a time, and each key then adds up its places in all the batches.
// Removes: two launches for each byte of a key. Remains: the wait for the longest interval.
// Types: u32 u64
#version 460
#include "sort/codes.glsl"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint ITEMS = 4;
layout(constant_id = 2) const uint TAGGED = 0;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer given, drawn, dealt, dealt_origins, pieces, sorted, given_values, sorted_values, counter;
  SmallSortParams planned;
};
HAS_LIVE_COUNT(SmallSortParams);
// Differs: in CUDA, the kernel does this as it fills its struct.
SmallSortParams p = with_live_count(counter, planned);

// Differs: CUDA passes this as a template argument.
const uint WORDS = SIZEOF_T / 4 + TAGGED;
#include "sort/order.glsl"
#include "sort/pieces.glsl"

uint held;  // keys in the batch
T codes[ITEMS];
uint origins[ITEMS];
uint places[ITEMS];  // first positions, which ascend with the records, then slots, and then places in the output

T least;
T range;
uint last_position;

uint slot_of(uint i) { return i * THREADS + thread_index(); }

// Whether the batch has ended before an item. It is asked of four at a time, so that their loads overlap.
bool is_past(uint i) { return i % 4 == 0 && i * THREADS >= held; }

uvec4 record_of(uint i) {
  uvec4 record = splat(origins[i]);
  record[TAGGED] = uint(codes[i]);
  record[TAGGED + 1] = uint(uint64_t(codes[i]) >> 32);
  return record;
}

// Items past the end would otherwise keep their old keys in registers.
void forget_keys() {
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    codes[i] = 0;
    origins[i] = 0;
  }
}

// Past the end, the last key repeats.
void load_batch(uint first) {
  held = min(size - first, TILE);
  mark_rows(first);
  forget_keys();

  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    if (is_past(i)) break;
    const uint at = locate(first, min(slot_of(i), held - 1));
    codes[i] = load_early(dealt, at);
    if (TAGGED != 0) origins[i] = load_word_early(dealt_origins, at);
  }
}

void find_range() {
  T low = ~T(0);
  T high = 0;
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    if (is_past(i)) break;
    low = min(low, codes[i]);
    high = max(high, codes[i]);
  }
  least = workgroup_reduce(OP_MIN, low);
  range = workgroup_reduce(OP_MAX, high) - least;
}

// The top 32 bits of the distance from the least code.
void position_evenly() {
  const uint top = uint(uint64_t(range) >> 32);
  const uint unused_bits = 8 * SIZEOF_T - 1 - (top != 0 ? 32 + findMSB(top) : findMSB(uint(range) | 1));
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) places[i] =
      uint((codes[i] - least) << unused_bits >> (8 * SIZEOF_T - 32));
  last_position = uint(range << unused_bits >> (8 * SIZEOF_T - 32));
}

// Floats that span many powers of two crowd at the ends of their range, where their magnitudes are greatest. So the
// positions halve with each power of two from the nearer end.
void position_by_magnitude() {
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    const T above = codes[i] - least;
    const uint inward = uint(min(min(above, range - above) >> (FRACTION_BITS - 23), T(31 << 23)));
    const uint magnitude = ((~inward << 9 >> 2) + (1u << 30)) >> (inward >> 23);
    places[i] = above < range - above ? (1u << 31) - magnitude : (1u << 31) + magnitude;
  }
  last_position = ~0u;
}

// Few different codes leave room below them for the origins.
void position_with_origins() {
  uint earliest = ~0u;
  uint latest = 0;
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    if (is_past(i)) break;
    earliest = min(earliest, origins[i]);
    latest = max(latest, origins[i]);
  }
  earliest = uint(workgroup_reduce(OP_MIN, T(earliest)));
  latest = uint(workgroup_reduce(OP_MAX, T(latest)));
  const uint step = ~0u / (uint(range) + 1);
  const uint scale = step / (latest - earliest + 1);
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) places[i] =
      uint(codes[i] - least) * step + (origins[i] - earliest) * scale;
  last_position = ~0u;
}

// Leaves each key a few slots from its own, if the positions are spread evenly.
void place_by_bin() {
  const uint scale = (TILE << 16) / ((last_position >> 16) + 1);
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    if (is_past(i)) break;
    const uint bin = slot_of(i) < held ? high_product(places[i], scale) : thread_index();
    places[i] = add_to_slot(bin, uint(slot_of(i) < held)) << 16 | bin;
  }
  barrier();
  lay_out_bins(0);
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    if (is_past(i)) break;
    places[i] = slot(places[i] % 65536) + (places[i] >> 16);
  }
  barrier();
}

// Each thread then holds the keys of its own slots.
void sort_batch() {
  clear_bins();
  find_range();

  if (TAGGED != 0 && range < 1024) {
    position_with_origins();
  } else if (p.floats != 0 && range >> FRACTION_BITS >= 4) {
    position_by_magnitude();
  } else {
    position_evenly();
  }
  place_by_bin();
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    if (is_past(i)) break;
    if (slot_of(i) < held) set_record(places[i], record_of(i));
  }
  const uint end = (held + ITEMS - 1) / ITEMS * ITEMS;
  if (held + thread_index() < end + SWAP_ROUNDS) set_record(held + thread_index(), splat(~0u));
  barrier();
  order_slots(end);
  forget_keys();
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    if (is_past(i)) break;

    const uvec4 record = record_in(min(slot_of(i), held - 1));
    codes[i] = T(uint64_t(record[TAGGED + 1]) << 32 | record[TAGGED]);
    origins[i] = TAGGED * record[0];
  }
}

void store_batch(uint first) {
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    if (slot_of(i) >= held) break;
    const uint at = locate(first, slot_of(i));
    store(dealt, at, codes[i]);
    if (TAGGED != 0) store_word(dealt_origins, at, origins[i]);
  }
  memoryBarrierBuffer();
  barrier();
}

// Adds the keys of the `other` batch that come before each of the `own` batch. An earlier batch wins ties.
void count_rivals(uint own, uint other) {
  barrier();
  load_batch(other);
  const uint rivals = held;
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    if (slot_of(i) < held) set_record(slot_of(i), record_of(i));
  }
  barrier();
  load_batch(own);
  uint before[ITEMS];
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) before[i] = 0;
  [[dont_unroll]] for (uint left = rivals; left != 0; left /= 2) {
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
      if (is_past(i)) break;
      const uvec4 rival = record_in(before[i] + left / 2);
      const bool precedes = other < own ? !is_less(record_of(i), rival) : is_less(rival, record_of(i));
      before[i] += precedes ? (left + 1) / 2 : 0;
    }
  }
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) places[i] += before[i];
}

void write_batch() {
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    if (is_past(i)) break;
    if (slot_of(i) < held) store(sorted, places[i], decode(p, given, codes[i], origins[i]));
  }
  for (uint word = 0; word < TAGGED * p.value_words; ++word) {
    uint values[ITEMS];
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) values[i] = load_word(given_values, origins[i] * p.value_words + word);
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
      if (slot_of(i) < held) store_word(sorted_values, places[i] * p.value_words + word, values[i]);
    }
  }
}

void sort_interval() {
  if (group_index() >= p.intervals || p.count == 0) return;

  // 1. Find the pieces. Keys that are all the same need not be fetched.
  const T first_key = splitter_key(p, drawn, group_index());
  const bool is_one_key = TAGGED == 0 && is_pure(p, drawn, group_index());
  open_slots();
  find_pieces(p, pieces);
  if (is_one_key) {
    for (uint at = thread_index(); at < size; at += THREADS) store(sorted, begin + at, first_key);
    return;
  }

  // 2. Sort each batch.

  [[dont_unroll]] for (uint first = 0; first < size; first += TILE) {
    load_batch(first);
    sort_batch();
    if (size > TILE) store_batch(first);
  }

  // 3. Place the keys of each batch among those of the others, and write them.
  [[dont_unroll]] for (uint own = 0; own < size; own += TILE) {
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) places[i] = begin + slot_of(i);
    [[dont_unroll]] for (uint other = 0; other < size; other += TILE) {
      if (other != own) count_rivals(own, other);
    }
    write_batch();
  }
}

// Differs: CUDA calls this from a kernel that fills the struct.
void main() { sort_interval(); }
