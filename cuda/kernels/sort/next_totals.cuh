// A relay must know how many keys have each digit. The pass before it counts them on its way.
#ifndef TWINBENCH_SORT_NEXT_TOTALS_CUH
#define TWINBENCH_SORT_NEXT_TOTALS_CUH

#include "sort/passes.cuh"

namespace kernels {

__shared__ uint next_counts[RADIX];

template <class T, uint THREADS>
struct NextTotals {
  uint next_pass;   // that runs
  uint next_shift;  // 0 unless that is a relay

  __device__ void find_next_pass(SortParams p, uint passes, uint relayed, uint offset) {
    const uint later = passes % (1u << sizeof(T)) >> (p.pass + 1) << (p.pass + 1);
    next_pass = lowest_bit_of(later);
    next_shift = (later & (0 - later) & relayed) != 0 ? 8 * next_pass + offset : 0;
  }

  // Needs a barrier after.
  __device__ void clear_next_counts() {
    for (uint digit = threadIdx.x; digit < RADIX; digit += THREADS) next_counts[digit] = 0;
  }

  __device__ void count_next_digit(T key) { atomicAdd(&next_counts[uint(key >> next_shift) % RADIX], 1u); }

  // Needs a barrier before.
  __device__ void add_next_totals(SortParams p, uint* counts) {
    if (next_shift == 0) return;
    uint* totals = counts + (first_band_row(p, next_pass) + group_index() % p.band) * RADIX;
    for (uint digit = threadIdx.x; digit < RADIX; digit += THREADS) atomicAdd(&totals[digit], next_counts[digit]);
  }
};

}  // namespace kernels

#endif
