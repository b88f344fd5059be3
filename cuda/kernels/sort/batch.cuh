// Sorts a batch of codes in shared memory. They go to bins, which are equal steps from the least to the greatest, and
// each is then compared with the few others in its bin. Crowded bins are merge sorted, so no keys take very long.
#ifndef TWINBENCH_SORT_BATCH_CUH
#define TWINBENCH_SORT_BATCH_CUH

#include "sort/codes.cuh"
#include "sort/tallies.cuh"

namespace kernels {

template <class T, uint THREADS, uint ITEMS>
__shared__ T staged_codes[THREADS * ITEMS];
template <uint THREADS, uint ITEMS, uint TAGGED>
__shared__ uint staged_origins[TAGGED * THREADS * ITEMS + 1];
__shared__ uint fullest_bin;

// One thread's state, which GLSL keeps in globals.
template <class T, uint THREADS, uint ITEMS, uint TAGGED>
struct Batch {
  static constexpr uint ROOM = THREADS * ITEMS;
  static constexpr uint BINS = 4 * THREADS;

  uint held;
  T codes[ITEMS];
  uint origins[ITEMS];
  uint places[ITEMS];

  T least;
  uint used_bits;  // of a code's distance from the least
  uint least_origin;
  uint origin_scale;
  uint bin_scale;

  __device__ uint slot_of(uint i) { return i * THREADS + threadIdx.x; }

  // Without tags, a code's slot stands for its origin.
  __device__ uint origin_in(uint slot) { return TAGGED != 0 ? staged_origins<THREADS, ITEMS, TAGGED>[slot] : slot; }

  __device__ bool precedes(uint slot, T code, uint origin) {
    const T other = staged_codes<T, THREADS, ITEMS>[slot];
    return other < code || (other == code && origin_in(slot) < origin);
  }

  // The first of these sorted slots that does not precede the code.
  __device__ uint bisect(uint from, uint to, T code, uint origin) {
    while (from < to) {
      const uint middle = (from + to) / 2;
      const bool is_before = precedes(middle, code, origin);
      from = is_before ? middle + 1 : from;
      to = is_before ? to : middle;
    }
    return from;
  }

  __device__ void put(uint i, uint slot) {
    staged_codes<T, THREADS, ITEMS>[slot] = codes[i];
    if (TAGGED != 0) staged_origins<THREADS, ITEMS, TAGGED>[slot] = origins[i];
  }

  __device__ void take(uint i) {
    codes[i] = staged_codes<T, THREADS, ITEMS>[slot_of(i)];
    origins[i] = origin_in(slot_of(i));
  }

  // Moves the codes to their places. Each thread then holds those of its own slots.
  __device__ void exchange() {
    __syncthreads();
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      if (slot_of(i) < held) put(i, places[i]);
    }
    __syncthreads();
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      if (slot_of(i) < held) take(i);
    }
  }

  // The top 32 bits of the distance from the least. If it has fewer, the origin gives the rest.
  __device__ uint position_of(T code, uint origin) {
    const uint top = uint((code - least) << (8 * sizeof(T) - used_bits) >> (8 * sizeof(T) - 32));
    return TAGGED != 0 && used_bits < 32 ? top | (origin - least_origin) * origin_scale >> used_bits : top;
  }

  __device__ uint bin_of(uint i) { return high_product(position_of(codes[i], origins[i]), bin_scale); }

  // Returns the distance from the least code to the greatest.
  __device__ T fit_bins() {
    T low = ~T(0);
    T high = 0;
    uint earliest = ~0u;
    uint latest = 0;
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      if (slot_of(i) >= held) break;
      low = min(low, codes[i]);
      high = max(high, codes[i]);
      earliest = min(earliest, origins[i]);
      latest = max(latest, origins[i]);
    }
    least = workgroup_reduce<OP_MIN, THREADS>(low);
    const T range = workgroup_reduce<OP_MAX, THREADS>(high) - least;
    const uint top = uint(uint64_t(range) >> 32);
    used_bits = top != 0 ? 33 + 31 - __clz(top) : 1 + 31 - __clz(uint(range) | 1);
    least_origin = 0;
    origin_scale = 0;
    if (TAGGED != 0 && range < BINS) {
      least_origin = uint(workgroup_reduce<OP_MIN, THREADS>(T(earliest)));
      origin_scale = ~0u / (uint(workgroup_reduce<OP_MAX, THREADS>(T(latest))) - least_origin + 1);
    }
    const uint greatest = position_of(least + range, least_origin + ~0u / max(origin_scale, 1u));
    bin_scale = (BINS << 16) / ((greatest >> 16) + 1);
    return range;
  }

  __device__ void fill_bins() {
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      if (slot_of(i) >= held) break;
      places[i] = take_ticket<THREADS>(bin_of(i));
    }
    __syncthreads();
    const uint fullest = sum_tallies<THREADS>();
    if (fullest > FIRST_RUN) atomicMax(&fullest_bin, fullest);
    __syncthreads();
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      if (slot_of(i) < held) places[i] = place_of<THREADS>(places[i]);
    }
    exchange();
  }

  // Orders each run of FIRST_RUN slots of a bin, which is nearly always the whole of it.
  __device__ void rank_in_runs() {
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      if (slot_of(i) >= held) break;
      const uint bin = bin_of(i);
      const uint from = slot_of(i) - (slot_of(i) - tally<THREADS>(bin)) % FIRST_RUN;
      const uint to = min(from + FIRST_RUN, tally<THREADS>(bin + 1));
      places[i] = from;
#pragma unroll 1
      for (uint other = from; other < to; ++other) places[i] += uint(precedes(other, codes[i], origins[i]));
    }
    exchange();
  }

  // Merges each two runs of a bin, unless they are in order already.
  __device__ void merge_runs(uint run) {
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      if (slot_of(i) >= held) break;
      const uint bin = bin_of(i);
      const uint from = slot_of(i) - ((slot_of(i) - tally<THREADS>(bin)) & (2 * run - 1));
      const uint middle = from + run;
      const uint to = min(middle + run, tally<THREADS>(bin + 1));
      places[i] = slot_of(i);
      if (middle < to && precedes(middle, staged_codes<T, THREADS, ITEMS>[middle - 1], origin_in(middle - 1))) {
        const bool is_later = slot_of(i) >= middle;
        places[i] += bisect(is_later ? from : middle, is_later ? middle : to, codes[i], origins[i]) - middle;
      }
    }
    exchange();
  }

  // Afterwards, each thread holds the codes of its own slots.
  __device__ void sort_batch() {
    __syncthreads();
    clear_tallies<THREADS>();
    if (threadIdx.x == 0) fullest_bin = 0;
    const T range = fit_bins();
    if (TAGGED == 0 && range == 0) return;
    fill_bins();
    if (TAGGED == 0 && range < BINS) return;  // no bin holds two different codes
    rank_in_runs();
#pragma unroll 1
    for (uint run = FIRST_RUN; run < fullest_bin; run *= 2) merge_runs(run);
  }
};

}  // namespace kernels

#endif
