// What the kernels of the tuned sort share. They see keys as unsigned bits.
// The first pass turns floats into their sort order, and the last turns them back.
#ifndef TWINBENCH_SORT_PASSES_GLSL
#define TWINBENCH_SORT_PASSES_GLSL

#include "common/keys.glsl"
#include "common/pointers.glsl"
#include "params/sort.h"

// Where one digit's keys go from a tile: places below `end` are written, each `shift` further on.
// Differs: a struct in shared memory would be read a word at a time.
#define Stream uvec2
uint shift_of(Stream stream) { return stream.x; }
// Differs: as above.
uint end_of(Stream stream) { return stream.y; }

// Rounding up makes the last run a short one, since its ragged tile takes long.
uint first_tile(SortParams p, uint run) { return uint((uint64_t(run) * p.pace + 65535) >> 16); }

// Divisions would delay every launch, so the host does them if it knows the count.
SortParams with_live_runs(Pointer counter, SortParams p) {
  if (!is_counted(counter)) return p;
  p.count = live_count(counter, p.count);
  const uint tiles = (p.count + p.tile - 1) / p.tile;
  p.pace = (tiles / p.runs << 16) + (tiles % p.runs << 16) / p.runs;
  return p;
}

// The counts have a row for each run, and then for each pass a row for each band of runs, with their totals.
uint first_band_row(SortParams p, uint pass) { return p.runs + pass * p.band; }

// After the counts come the rows through which the tiles of a relay pass theirs on.
Pointer ledger_after(SortParams p, Pointer counts) {
  return advance_words(counts, first_band_row(p, MOST_PASSES) * RADIX);
}

uint digit_of(Bits key, uint pass) { return uint(key >> (8 * pass)) % RADIX; }

Bits sort_order(bool is_float, Bits key) { return is_float ? ordered_float(key) : key; }

uint field_digit(SortParams p, Bits key) {
  return (uint(key >> digit_of(p.field, FIELD_SHIFT)) ^ digit_of(p.field, FIELD_INVERTED)) &
         digit_of(p.field, FIELD_MASK);
}

// All bits for a descending sort, and otherwise none.
uint inversion(uint flip) { return 0 - flip % 2; }

// The top digit of a signed integer holds the sign, and the digits that have it set are the least. Otherwise this is 0.
uint least_digit(SortParams p, uint digit_shift) {
  return ((p.flip ^ inversion(p.flip)) >> 31) * uint(SIGN_BIT >> digit_shift) % RADIX;
}

// Where the `own` keys with a digit start, if so many have a `lesser` one.
uint digit_start(SortParams p, uint lesser, uint own) {
  return inversion(p.flip) != 0 ? p.count - lesser - own : lesser;
}

// The widest span for which `count` keys have a bitmap: one with no more words than that. 0 if they have none.
uint bitmap_span(BitmapParams bitmap, uint count) {
  return count < bitmap.least_count ? 0 : min(bitmap.most_bits, uint(findMSB(count) + 5));
}

// Every zero comes back as +0, and every NaN as the same one.
Bits from_sort_order(Bits key) { return key >= SIGN_BIT ? key - SIGN_BIT : Bits(0) - key; }

// The high half of a 64-bit product.
// Differs: each language spells this in its own way.
uint high_product(uint a, uint b) {
  uint high, low;
  umulExtended(a, b, high, low);
  return high;
}

// Differs: CUDA's function counts from 1.
uint lowest_bit_of(uint x) { return uint(findLSB(x)); }

// Every bit of the result depends on every bit of `x`.
uint64_t stir(uint64_t x) {
  [[unroll]] for (uint turn = 0; turn < 2; ++turn) x = (x ^ (x >> 32)) * GOLDEN_RATIO;
  return x ^ (x >> 32);
}

uint random_index(uint64_t seed, uint count) { return uint((stir(seed) >> 32) * count >> 32); }

// The lowest digit to sort by: that above the deepest cut that leaves few ties, if keys were sampled.
uint lowest_digit(SortParams p, Pointer state) {
  if (p.survey == FIRST_PASS_AFTER_SAMPLE) return load_word(state, STATE_CUT);
  if (p.tie_limit == 0) return p.pass;
  uint digit = 0;
  [[unroll]] for (uint cut = 1; cut <= SIZEOF_T - LEAST_KEPT; ++cut) {
    if (load_word(state, STATE_TIES + cut) < p.tie_limit) digit = cut;
  }
  return digit;
}

uint digit_offset(SortParams p, Pointer state) { return p.survey == FIRST_PASS ? 0 : load_word(state, STATE_OFFSET); }

// Opens a gate if its way is among `ways`, and closes it otherwise. It has four words: the third is the grid's depth.
void set_gate(Pointer gates, uint gate, uint ways) { store_word(gates, 4 * gate + 2, (ways >> gate / WAY_GATES) % 2); }

// `passes` has a bit for each pass that runs. They alternate between two buffers so that the last writes `sorted`.
bool is_first(uint passes, uint pass) { return passes % (1u << pass) == 0; }
bool has_ties_left(uint passes) { return (passes >> SIZEOF_T) % 2 != 0; }

Pointer pass_target(uint passes, uint pass, Pointer sorted, Pointer spare) {
  return bitCount(passes >> pass) % 2 != 0 ? sorted : spare;
}

Pointer pass_source(uint passes, uint pass, Pointer given, Pointer sorted, Pointer spare) {
  return is_first(passes, pass) ? given : pass_target(passes, pass, spare, sorted);
}

#endif
