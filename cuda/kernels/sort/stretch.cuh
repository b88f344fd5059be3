// One workgroup sorts a stretch of any length, stably, in radix passes between the two buffers. This is the slow way,
// for keys that do not fit the shared memory of `finish_buckets`. Each subgroup walks its own slice of the stretch.
#ifndef TWINBENCH_SORT_STRETCH_CUH
#define TWINBENCH_SORT_STRETCH_CUH

#include "sort/bins.cuh"
#include "sort/peers.cuh"

namespace kernels {

template <class T, uint THREADS, uint ITEMS, uint VALUE_WORDS, uint BY_VALUE>
struct Stretch : Bins<T, THREADS, ITEMS, VALUE_WORDS, BY_VALUE> {
  using Base = Bins<T, THREADS, ITEMS, VALUE_WORDS, BY_VALUE>;
  using Base::slot, Base::set_slot, Base::add_to_slot;

  static constexpr uint DIGITS = 2 * SUBGROUP_WIDTH;  // so that each thread minds two counters
  static constexpr uint BATCH = 4;

  T *sorted, *spare;
  uint *sorted_values, *spare_values;

  __device__ uint counter_of(uint digit) { return digit * (THREADS / SUBGROUP_WIDTH) + subgroup_index(); }

  // Sorts by the digit that lies `shift` bits up in an `inverted` key's distance from `base`.
  __device__ void stretch_pass(uint begin, uint end, T base, uint inverted, uint shift, bool to_sorted,
                               bool to_floats) {
    const T* source = to_sorted ? spare : sorted;
    T* target = to_sorted ? sorted : spare;
    const uint* values_from = to_sorted ? spare_values : sorted_values;
    uint* values_to = to_sorted ? sorted_values : spare_values;
    const uint rows = (end - begin + BATCH * THREADS - 1) / (BATCH * THREADS) * BATCH;
    const uint own = begin + subgroup_index() * rows * SUBGROUP_WIDTH + lane_index();
    const uint own_counter = 2 * threadIdx.x;
    T keys[BATCH];
    uint values[BATCH];

    // 1. Count each slice's digits.
    set_slot(own_counter, 0);
    set_slot(own_counter + 1, 0);
    __syncthreads();
#pragma unroll 1
    for (uint row = 0; row < rows; row += BATCH) {
#pragma unroll
      for (uint b = 0; b < BATCH; ++b) {
        keys[b] = source[min(own + (row + b) * SUBGROUP_WIDTH, end - 1)];
      }
#pragma unroll
      for (uint b = 0; b < BATCH; ++b) {
        add_to_slot(counter_of((((keys[b] ^ inverted) - base) >> shift) % DIGITS),
                    uint(own + (row + b) * SUBGROUP_WIDTH < end));
      }
    }
    __syncthreads();

    // 2. Turn the counts into destinations.
    const uint first_count = slot(own_counter);
    const uint start = begin + workgroup_exclusive_sum<THREADS>(first_count + slot(own_counter + 1));
    set_slot(own_counter, start);
    set_slot(own_counter + 1, start + first_count);
    __syncthreads();

    // 3. Move the keys in order. Those past the end come last, and so take no valid key's destination.
#pragma unroll 1
    for (uint row = 0; row < rows; row += BATCH) {
#pragma unroll
      for (uint b = 0; b < BATCH; ++b) {
        const uint at = min(own + (row + b) * SUBGROUP_WIDTH, end - 1);
        keys[b] = source[at];
        if (VALUE_WORDS != 0) values[b] = values_from[at];
      }
#pragma unroll
      for (uint b = 0; b < BATCH; ++b) {
        const uint digit = (((keys[b] ^ inverted) - base) >> shift) % DIGITS;
        const LaneMask peers = lanes_with(digit, (31 - __clz(DIGITS)));
        const uint taken = add_to_slot(counter_of(digit), lane_index() == last_lane(peers) ? count_lanes(peers) : 0);
        subgroup_barrier();
        const uint destination = __shfl_sync(ALL_LANES, taken, last_lane(peers)) + count_lower_lanes(peers);
        if (own + (row + b) * SUBGROUP_WIDTH < end) {
          target[destination] = to_floats ? from_sort_order(keys[b]) : keys[b];
          if (VALUE_WORDS != 0) values_to[destination] = values[b];
        }
      }
    }
    __threadfence_block();
    __syncthreads();
  }

  // The stretch is whole buckets in the spare buffer. An odd number of passes leaves it in the sorted one.
  __device__ void sort_stretch(uint begin, uint end, T low_mask, uint inverted) {
    const T base = (spare[begin] ^ inverted) & ~low_mask;
    const T span = ((spare[end - 1] ^ inverted) | low_mask) - base;
    const uint pass_count = ((31 - __clz(span)) / (31 - __clz(DIGITS)) + 1) | 1;
    __syncthreads();
#pragma unroll 1
    for (uint pass = 0; pass < pass_count; ++pass) {
      stretch_pass(begin, end, base, inverted, min(pass * (31 - __clz(DIGITS)), 31u), pass % 2 == 0,
                   BY_VALUE != 0 && pass + 1 == pass_count);
    }
  }
};

}  // namespace kernels

#endif
