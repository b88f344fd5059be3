// What the kernels of the tuned sort share. They see keys as unsigned bits.
// The first pass turns floats into their sort order, and the last turns them back.
#ifndef TWINBENCH_SORT_PASSES_CUH
#define TWINBENCH_SORT_PASSES_CUH

#include "common/keys.cuh"
#include "common/pointers.cuh"
#include "params/sort.h"

namespace kernels {

// Where one digit's keys go from a tile: places below `end` are written, each `shift` further on.
struct alignas(8) Stream {
  uint shift;
  uint end;
};
__device__ inline uint shift_of(Stream stream) { return stream.shift; }
__device__ inline uint end_of(Stream stream) { return stream.end; }

// Rounding up makes the last run a short one, since its ragged tile takes long.
__device__ inline uint first_tile(SortParams p, uint run) { return uint((uint64_t(run) * p.pace + 65535) >> 16); }

// Divisions would delay every launch, so the host does them if it knows the count.
__device__ inline SortParams with_live_runs(const uint* counter, SortParams p) {
  if (!is_counted(counter)) return p;
  p.count = live_count(counter, p.count);
  const uint tiles = (p.count + p.tile - 1) / p.tile;
  p.pace = (tiles / p.runs << 16) + (tiles % p.runs << 16) / p.runs;
  return p;
}

// The counts have a row for each run, and then for each pass a row for each band of runs, with their totals.
__device__ inline uint first_band_row(SortParams p, uint pass) { return p.runs + pass * p.band; }

// After the counts come the rows through which the tiles of a relay pass theirs on.
__device__ inline uint* ledger_after(SortParams p, uint* counts) {
  return counts + first_band_row(p, MOST_PASSES) * RADIX;
}

template <class B>
__device__ uint digit_of(B key, uint pass) {
  return uint(key >> (8 * pass)) % RADIX;
}

template <class B>
__device__ B sort_order(bool is_float, B key) {
  return is_float ? ordered_float(key) : key;
}

template <class B>
__device__ uint field_digit(SortParams p, B key) {
  return (uint(key >> digit_of(p.field, FIELD_SHIFT)) ^ digit_of(p.field, FIELD_INVERTED)) &
         digit_of(p.field, FIELD_MASK);
}

// All bits for a descending sort, and otherwise none.
__device__ inline uint inversion(uint flip) { return 0 - flip % 2; }

// The top digit of a signed integer holds the sign, and the digits that have it set are the least. Otherwise this is 0.
template <class B>
__device__ uint least_digit(SortParams p, uint digit_shift) {
  return ((p.flip ^ inversion(p.flip)) >> 31) * uint(SIGN_BIT<B> >> digit_shift) % RADIX;
}

// Where the `own` keys with a digit start, if so many have a `lesser` one.
__device__ inline uint digit_start(SortParams p, uint lesser, uint own) {
  return inversion(p.flip) != 0 ? p.count - lesser - own : lesser;
}

// The widest span for which `count` keys have a bitmap: one with no more words than that. 0 if they have none.
__device__ inline uint bitmap_span(BitmapParams bitmap, uint count) {
  return count < bitmap.least_count ? 0 : min(bitmap.most_bits, uint(31 - __clz(count) + 5));
}

// Every zero comes back as +0, and every NaN as the same one.
template <class B>
__device__ B from_sort_order(B key) {
  return key >= SIGN_BIT<B> ? key - SIGN_BIT<B> : B(0) - key;
}

// The high half of a 64-bit product.
__device__ inline uint high_product(uint a, uint b) { return __umulhi(a, b); }

__device__ inline uint lowest_bit_of(uint x) { return __ffs(x) - 1; }

// Every bit of the result depends on every bit of `x`.
__device__ inline uint64_t stir(uint64_t x) {
#pragma unroll
  for (uint turn = 0; turn < 2; ++turn) x = (x ^ (x >> 32)) * GOLDEN_RATIO;
  return x ^ (x >> 32);
}

__device__ inline uint random_index(uint64_t seed, uint count) { return uint((stir(seed) >> 32) * count >> 32); }

// The lowest digit to sort by: that above the deepest cut that leaves few ties, if keys were sampled.
template <class T>
__device__ uint lowest_digit(SortParams p, const uint* state) {
  if (p.survey == FIRST_PASS_AFTER_SAMPLE) return state[STATE_CUT];
  if (p.tie_limit == 0) return p.pass;
  uint digit = 0;
#pragma unroll
  for (uint cut = 1; cut <= sizeof(T) - LEAST_KEPT; ++cut) {
    if (state[STATE_TIES + cut] < p.tie_limit) digit = cut;
  }
  return digit;
}

__device__ inline uint digit_offset(SortParams p, const uint* state) {
  return p.survey == FIRST_PASS ? 0 : state[STATE_OFFSET];
}

// Opens a gate if its way is among `ways`, and closes it otherwise. It has four words: the third is the grid's depth.
__device__ inline void set_gate(uint* gates, uint gate, uint ways) {
  gates[4 * gate + 2] = (ways >> gate / WAY_GATES) % 2;
}

// `passes` has a bit for each pass that runs. They alternate between two buffers so that the last writes `sorted`.
__device__ inline bool is_first(uint passes, uint pass) { return passes % (1u << pass) == 0; }

template <class T>
__device__ bool has_ties_left(uint passes) {
  return (passes >> sizeof(T)) % 2 != 0;
}

template <class T>
__device__ T* pass_target(uint passes, uint pass, T* sorted, T* spare) {
  // Differs: the compilers would work this out again at every store, if it were a choice or if they saw its parts.
  T* target = spare + (sorted - spare) * (__popc(passes >> pass) % 2);
  asm("" : "+l"(target));
  __builtin_assume(__isGlobal(target));
  return target;
}

template <class T>
__device__ const T* pass_source(uint passes, uint pass, const T* given, T* sorted, T* spare) {
  // Differs: without this, the loads would have to ask which kind of memory they read.
  const T* source = is_first(passes, pass) ? given : pass_target(passes, pass, spare, sorted);
  asm("" : "+l"(source));
  __builtin_assume(__isGlobal(source));
  return source;
}

}  // namespace kernels

#endif
