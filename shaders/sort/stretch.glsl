// One workgroup sorts a stretch of any length, stably, in radix passes between the two buffers. This is the slow way,
// for keys that do not fit the shared memory of `finish_buckets`. Each subgroup walks its own slice of the stretch.
// Differs: with no templates, a shader declares its constants, its arguments and its slots before including this.
#include "common/collectives.glsl"
#include "sort/peers.glsl"

const uint DIGITS = 2 * SUBGROUP_WIDTH;  // so that each thread minds two counters
const uint BATCH = 4;

// Differs: one thread sees what another has written to a buffer only if the buffer is `coherent`.
layout(buffer_reference, std430, buffer_reference_align = 4) coherent buffer SharedWords { uint at[]; };
// Differs: as above.
uint load_shared(Pointer pointer, uint index) { return SharedWords(advance_words(pointer, index)).at[0]; }
// Differs: as above.
void store_shared(Pointer pointer, uint index, uint x) { SharedWords(advance_words(pointer, index)).at[0] = x; }

uint counter_of(uint digit) { return digit * (THREADS / SUBGROUP_WIDTH) + subgroup_index(); }

// Sorts by the digit that lies `shift` bits up in an `inverted` key's distance from `base`.
void stretch_pass(uint begin, uint end, T base, uint inverted, uint shift, bool to_sorted, bool to_floats) {
  const Pointer source = to_sorted ? spare : sorted;
  const Pointer target = to_sorted ? sorted : spare;
  const Pointer values_from = to_sorted ? spare_values : sorted_values;
  const Pointer values_to = to_sorted ? sorted_values : spare_values;
  const uint rows = (end - begin + BATCH * THREADS - 1) / (BATCH * THREADS) * BATCH;
  const uint own = begin + subgroup_index() * rows * SUBGROUP_WIDTH + lane_index();
  const uint own_counter = 2 * thread_index();
  T keys[BATCH];
  uint values[BATCH];

  // 1. Count each slice's digits.
  set_slot(own_counter, 0);
  set_slot(own_counter + 1, 0);
  barrier();
  [[dont_unroll]] for (uint row = 0; row < rows; row += BATCH) {
    [[unroll]] for (uint b = 0; b < BATCH; ++b) {
      keys[b] = load_shared(source, min(own + (row + b) * SUBGROUP_WIDTH, end - 1));
    }
    [[unroll]] for (uint b = 0; b < BATCH; ++b) {
      add_to_slot(counter_of((((keys[b] ^ inverted) - base) >> shift) % DIGITS),
                  uint(own + (row + b) * SUBGROUP_WIDTH < end));
    }
  }
  barrier();

  // 2. Turn the counts into destinations.
  const uint first_count = slot(own_counter);
  const uint start = begin + workgroup_exclusive_sum(first_count + slot(own_counter + 1));
  set_slot(own_counter, start);
  set_slot(own_counter + 1, start + first_count);
  barrier();

  // 3. Move the keys in order. Those past the end come last, and so take no valid key's destination.
  [[dont_unroll]] for (uint row = 0; row < rows; row += BATCH) {
    [[unroll]] for (uint b = 0; b < BATCH; ++b) {
      const uint at = min(own + (row + b) * SUBGROUP_WIDTH, end - 1);
      keys[b] = load_shared(source, at);
      if (VALUE_WORDS != 0) values[b] = load_shared(values_from, at);
    }
    [[unroll]] for (uint b = 0; b < BATCH; ++b) {
      const uint digit = (((keys[b] ^ inverted) - base) >> shift) % DIGITS;
      const LaneMask peers = lanes_with(digit, findMSB(DIGITS));
      const uint taken = add_to_slot(counter_of(digit), lane_index() == last_lane(peers) ? count_lanes(peers) : 0);
      subgroup_barrier();
      const uint destination = subgroupShuffle(taken, last_lane(peers)) + count_lower_lanes(peers);
      if (own + (row + b) * SUBGROUP_WIDTH < end) {
        store_shared(target, destination, to_floats ? from_sort_order(keys[b]) : keys[b]);
        if (VALUE_WORDS != 0) store_shared(values_to, destination, values[b]);
      }
    }
  }
  memoryBarrierBuffer();
  barrier();
}

// The stretch is whole buckets in the spare buffer. An odd number of passes leaves it in the sorted one.
void sort_stretch(uint begin, uint end, T low_mask, uint inverted) {
  const T base = (load_shared(spare, begin) ^ inverted) & ~low_mask;
  const T span = ((load_shared(spare, end - 1) ^ inverted) | low_mask) - base;
  const uint pass_count = (findMSB(span) / findMSB(DIGITS) + 1) | 1;
  barrier();
  [[dont_unroll]] for (uint pass = 0; pass < pass_count; ++pass) {
    stretch_pass(begin, end, base, inverted, min(pass * findMSB(DIGITS), 31u), pass % 2 == 0,
                 BY_VALUE != 0 && pass + 1 == pass_count);
  }
}
