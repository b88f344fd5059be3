// A relay must know how many keys have each digit. The pass before it counts them on its way.
// Differs: with no templates, a shader declares THREADS before including this.
#include "common/subgroup.glsl"
#include "sort/passes.glsl"

shared uint next_counts[RADIX];

uint next_pass;   // that runs
uint next_shift;  // 0 unless that is a relay

void find_next_pass(SortParams p, uint passes, uint relayed, uint offset) {
  const uint later = passes % (1u << SIZEOF_T) >> (p.pass + 1) << (p.pass + 1);
  next_pass = lowest_bit_of(later);
  next_shift = (later & (0 - later) & relayed) != 0 ? 8 * next_pass + offset : 0;
}

// Needs a barrier after.
void clear_next_counts() {
  for (uint digit = thread_index(); digit < RADIX; digit += THREADS) next_counts[digit] = 0;
}

void count_next_digit(T key) { atomicAdd(next_counts[uint(key >> next_shift) % RADIX], 1u); }

// Needs a barrier before.
void add_next_totals(SortParams p, Pointer counts) {
  if (next_shift == 0) return;
  const Pointer totals = advance_words(counts, (first_band_row(p, next_pass) + group_index() % p.band) * RADIX);
  for (uint digit = thread_index(); digit < RADIX; digit += THREADS)
    atomicAdd(Words(totals).at[digit], next_counts[digit]);
}
