// A stream is the stretch of the output that takes one digit's keys from one run of tiles. Each thread minds the
// streams of its own digits: where they start, and which places of each tile go to them.
// A sector that is written in two halves costs a read from DRAM, so the keys past a stream's last multiple of GRAIN are
// held back for the next tile.
#ifndef TWINBENCH_SORT_STREAMS_CUH
#define TWINBENCH_SORT_STREAMS_CUH

#include "common/collectives.cuh"
#include "sort/passes.cuh"
#include "sort/ranks.cuh"

namespace kernels {

__shared__ Stream streams[RADIX];
__shared__ uint filled;  // the places of the tile that hold a key

template <class T, uint THREADS, uint ITEMS, uint GRAIN>
struct Streams : Ranks<THREADS, ITEMS> {
  static constexpr uint SUBGROUPS = THREADS / SUBGROUP_WIDTH;
  static constexpr uint TILE = THREADS * ITEMS;
  static constexpr uint OWN_DIGITS = (RADIX + THREADS - 1) / THREADS;
  static constexpr uint SUM_BATCH = OWN_DIGITS != 1 ? 1 : THREADS > RADIX ? 16 : 18;  // a large GPU's band
  // The places of a tile, in rows of THREADS. The extra rows are for held keys: a little more than random keys need.
  static constexpr uint ROWS = ITEMS + (GRAIN / 2 * RADIX + THREADS - 1) / THREADS;

  uint* state;
  uint* counts;
  SortParams p;

  uint digit_shift;              // of this pass's digit within a key
  uint next[OWN_DIGITS];         // where the first unwritten key goes
  uint begin[OWN_DIGITS];        // the digit's first place in this tile
  uint written[OWN_DIGITS];      // the end of its places that are written
  uint held_before[OWN_DIGITS];  // keys that the last tile left over
  uint held[OWN_DIGITS];         // keys that this tile leaves over

  __device__ uint own_digit(uint d) { return threadIdx.x * OWN_DIGITS + d; }
  __device__ bool owns_digits() { return THREADS <= RADIX || own_digit(0) < RADIX; }

  // A thread has GRAIN slots for each of its digits. Slot `k` moves its item from one tile's places to the next's.
  __device__ bool is_held(uint k) { return k % GRAIN != GRAIN - 1 && k % GRAIN < held[k / GRAIN]; }
  __device__ bool was_held(uint k) { return k % GRAIN != GRAIN - 1 && k % GRAIN < held_before[k / GRAIN]; }
  __device__ uint held_place_of(uint k) { return written[k / GRAIN] + k % GRAIN; }
  __device__ uint new_place_of(uint k) { return begin[k / GRAIN] + k % GRAIN; }

  // Sets `next` to the keys with that digit in earlier runs: the earlier bands, and the earlier runs of this band.
  // Returns the keys with that digit in all runs.
  __device__ uint sum_earlier_runs(uint d, uint run) {
    const uint* column = counts + own_digit(d) % RADIX;
    const uint band = run / p.band;
    uint total = 0;
    next[d] = 0;
    for (uint first = 0; owns_digits() && first < p.band; first += SUM_BATCH) {
#pragma unroll
      for (uint i = 0; i < SUM_BATCH; ++i) {
        const uint k = first + i;
        const uint of_band = column[(first_band_row(p, p.pass) + min(k, p.band - 1)) * RADIX];
        const uint of_run = column[min(band * p.band + k, run) * RADIX];
        next[d] += (k < band ? of_band : 0) + (band * p.band + k < run ? of_run : 0);
        total += k < p.band ? of_band : 0;
      }
    }
    return total;
  }

  // A stream starts after all earlier digits, and after its own digit's keys from earlier runs.
  __device__ void open_streams(uint run) {
    uint totals[OWN_DIGITS];
    uint lowers[OWN_DIGITS];
    uint own_total = 0;
#pragma unroll
    for (uint d = 0; d < OWN_DIGITS; ++d) {
      totals[d] = sum_earlier_runs(d, run);
      own_total += totals[d];
      held[d] = 0;
    }

    const uint least = least_digit<T>(p, digit_shift);
    uint lower = workgroup_exclusive_sum<THREADS>(own_total);
#pragma unroll
    for (uint d = 0; d < OWN_DIGITS; ++d) {
      if (own_digit(d) == least) filled = lower;
      lowers[d] = lower;
      lower += totals[d];
    }
    __syncthreads();
#pragma unroll
    for (uint d = 0; d < OWN_DIGITS; ++d) {
      next[d] += digit_start(p, lowers[d] - filled + (own_digit(d) < least ? p.count : 0), totals[d]);
    }
  }

  // Turns each subgroup's counts into its first places in the tile, and moves the streams on. The last places, of
  // so many `fillers`, are not written.
  __device__ void lay_out(bool may_hold, uint fillers) {
    __syncthreads();
    uint pairs[OWN_DIGITS][SUBGROUPS / 2];
    uint sizes[OWN_DIGITS];
    uint own_sum = 0;  // places in the low half, held keys in the high half
#pragma unroll
    for (uint d = 0; d < OWN_DIGITS; ++d) {
      uint both = 0;
#pragma unroll
      for (uint s = 0; s < SUBGROUPS / 2; ++s) {
        pairs[d][s] = owns_digits() ? counters<THREADS>[s][own_digit(d)] : 0;
        both += pairs[d][s];
      }
      held_before[d] = held[d];
      sizes[d] = held[d] + both % 65536 + (both >> 16);
      held[d] = may_hold ? min((next[d] + sizes[d]) % GRAIN, sizes[d]) : 0;
      own_sum += sizes[d] + (held[d] << 16);
    }
    uint sum = workgroup_exclusive_sum<THREADS>(own_sum);
    if (!owns_digits()) return;
#pragma unroll
    for (uint d = 0; d < OWN_DIGITS; ++d) {
      begin[d] = sum % 65536;
      sum += sizes[d] + (held[d] << 16);
      if (sum >> 16 > ROWS * THREADS - TILE) held[d] = 0;
      written[d] = begin[d] + sizes[d] - held[d] - (own_digit(d) == RADIX - 1 ? fillers : 0);
      streams[own_digit(d)] = {next[d] - begin[d], written[d]};
      next[d] += sizes[d] - held[d];
      uint place = begin[d] + held_before[d];
#pragma unroll
      for (uint s = 0; s < SUBGROUPS / 2; ++s) {
        const uint both = pairs[d][s];
        counters<THREADS>[s][own_digit(d)] = place + ((place + both) << 16);
        place += both % 65536 + (both >> 16);
      }
      if (own_digit(d) == RADIX - 1) filled = place;
    }
  }
};

}  // namespace kernels

#endif
