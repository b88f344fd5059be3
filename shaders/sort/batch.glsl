// Sorts a batch of codes in shared memory. They go to bins, which are equal steps from the least to the greatest, and
// each is then compared with the few others in its bin. Crowded bins are merge sorted, so no keys take very long.
// Differs: with no templates, a shader declares THREADS, ITEMS and TAGGED before including this.
#include "sort/tallies.glsl"

shared T staged_codes[THREADS * ITEMS];
shared uint staged_origins[TAGGED * THREADS * ITEMS + 1];
shared uint fullest_bin;

const uint ROOM = THREADS * ITEMS;
const uint BINS = 4 * THREADS;

uint held;
T codes[ITEMS];
uint origins[ITEMS];
uint places[ITEMS];

T least;
uint used_bits;  // of a code's distance from the least
uint least_origin;
uint origin_scale;
uint bin_scale;

uint slot_of(uint i) { return i * THREADS + thread_index(); }

// Without tags, a code's slot stands for its origin.
uint origin_in(uint slot) { return TAGGED != 0 ? staged_origins[slot] : slot; }

bool precedes(uint slot, T code, uint origin) {
  const T other = staged_codes[slot];
  return other < code || (other == code && origin_in(slot) < origin);
}

// The first of these sorted slots that does not precede the code.
uint bisect(uint from, uint to, T code, uint origin) {
  while (from < to) {
    const uint middle = (from + to) / 2;
    const bool is_before = precedes(middle, code, origin);
    from = is_before ? middle + 1 : from;
    to = is_before ? to : middle;
  }
  return from;
}

void put(uint i, uint slot) {
  staged_codes[slot] = codes[i];
  if (TAGGED != 0) staged_origins[slot] = origins[i];
}

void take(uint i) {
  codes[i] = staged_codes[slot_of(i)];
  origins[i] = origin_in(slot_of(i));
}

// Moves the codes to their places. Each thread then holds those of its own slots.
void exchange() {
  barrier();
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    if (slot_of(i) < held) put(i, places[i]);
  }
  barrier();
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    if (slot_of(i) < held) take(i);
  }
}

// The top 32 bits of the distance from the least. If it has fewer, the origin gives the rest.
uint position_of(T code, uint origin) {
  const uint top = uint((code - least) << (8 * SIZEOF_T - used_bits) >> (8 * SIZEOF_T - 32));
  return TAGGED != 0 && used_bits < 32 ? top | (origin - least_origin) * origin_scale >> used_bits : top;
}

uint bin_of(uint i) { return high_product(position_of(codes[i], origins[i]), bin_scale); }

// Returns the distance from the least code to the greatest.
T fit_bins() {
  T low = ~T(0);
  T high = 0;
  uint earliest = ~0u;
  uint latest = 0;
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    if (slot_of(i) >= held) break;
    low = min(low, codes[i]);
    high = max(high, codes[i]);
    earliest = min(earliest, origins[i]);
    latest = max(latest, origins[i]);
  }
  least = workgroup_reduce(OP_MIN, low);
  const T range = workgroup_reduce(OP_MAX, high) - least;
  const uint top = uint(uint64_t(range) >> 32);
  used_bits = top != 0 ? 33 + findMSB(top) : 1 + findMSB(uint(range) | 1);
  least_origin = 0;
  origin_scale = 0;
  if (TAGGED != 0 && range < BINS) {
    least_origin = uint(workgroup_reduce(OP_MIN, T(earliest)));
    origin_scale = ~0u / (uint(workgroup_reduce(OP_MAX, T(latest))) - least_origin + 1);
  }
  const uint greatest = position_of(least + range, least_origin + ~0u / max(origin_scale, 1u));
  bin_scale = (BINS << 16) / ((greatest >> 16) + 1);
  return range;
}

void fill_bins() {
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    if (slot_of(i) >= held) break;
    places[i] = take_ticket(bin_of(i));
  }
  barrier();
  const uint fullest = sum_tallies();
  if (fullest > FIRST_RUN) atomicMax(fullest_bin, fullest);
  barrier();
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    if (slot_of(i) < held) places[i] = place_of(places[i]);
  }
  exchange();
}

// Orders each run of FIRST_RUN slots of a bin, which is nearly always the whole of it.
void rank_in_runs() {
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    if (slot_of(i) >= held) break;
    const uint bin = bin_of(i);
    const uint from = slot_of(i) - (slot_of(i) - tally(bin)) % FIRST_RUN;
    const uint to = min(from + FIRST_RUN, tally(bin + 1));
    places[i] = from;
    [[dont_unroll]] for (uint other = from; other < to; ++other) places[i] +=
        uint(precedes(other, codes[i], origins[i]));
  }
  exchange();
}

// Merges each two runs of a bin, unless they are in order already.
void merge_runs(uint run) {
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    if (slot_of(i) >= held) break;
    const uint bin = bin_of(i);
    const uint from = slot_of(i) - ((slot_of(i) - tally(bin)) & (2 * run - 1));
    const uint middle = from + run;
    const uint to = min(middle + run, tally(bin + 1));
    places[i] = slot_of(i);
    if (middle < to && precedes(middle, staged_codes[middle - 1], origin_in(middle - 1))) {
      const bool is_later = slot_of(i) >= middle;
      places[i] += bisect(is_later ? from : middle, is_later ? middle : to, codes[i], origins[i]) - middle;
    }
  }
  exchange();
}

// Afterwards, each thread holds the codes of its own slots.
void sort_batch() {
  barrier();
  clear_tallies();
  if (thread_index() == 0) fullest_bin = 0;
  const T range = fit_bins();
  if (TAGGED == 0 && range == 0) return;
  fill_bins();
  if (TAGGED == 0 && range < BINS) return;  // no bin holds two different codes
  rank_in_runs();
  [[dont_unroll]] for (uint run = FIRST_RUN; run < fullest_bin; run *= 2) merge_runs(run);
}
