// Merges `p.ways` sorted runs at a time. A thread places one key: it bisects all the runs, a batch at once, to count
// the keys that come before its own. Neighbouring threads have neighbouring keys, so their loads share sectors.
// Removes: all but one or two launches of a two-way merge sort. Remains: loads that grow with the number of runs.
// Types: u32 u64
#version 460
#include "sort/codes.glsl"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint BATCH = 8;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer source, target, values_from, values_to, counter;
  MergeParams planned;
};
HAS_LIVE_COUNT(MergeParams);
MergeParams p = with_live_count(counter, planned);

void main() {
  const uint at = group_index() * THREADS + gl_LocalInvocationID.x;
  if (at >= p.count) return;
  const T code = load(source, at);
  const uint own_start = at / p.run * p.run;
  const uint first = at / (p.run * p.ways) * (p.run * p.ways);
  const uint end = min(first + p.run * p.ways, p.count);
  const T least = least_equal(p, code);

  uint place = first + at - own_start;
  [[dont_unroll]] for (uint batch = first; batch < end; batch += BATCH * p.run) {
    // 1. Bisect. Equal keys come first only if theirs is an earlier run. Past the end, the last key repeats.
    T limits[BATCH];
    uint ends[BATCH];
    [[unroll]] for (uint b = 0; b < BATCH; ++b) {
      ends[b] = batch + b * p.run;
      limits[b] = ends[b] < own_start ? greatest_equal(p, code) : least - 1;
    }
    [[dont_unroll]] for (uint left = p.run; left != 0; left /= 2) {
      T probed[BATCH];
      [[unroll]] for (uint b = 0; b < BATCH; ++b) probed[b] = load_early(source, min(ends[b] + left / 2, end - 1));
      [[unroll]] for (uint b = 0; b < BATCH; ++b) ends[b] += probed[b] <= limits[b] ? (left + 1) / 2 : 0;
    }

    // 2. Add up the other runs' counts.
    [[unroll]] for (uint b = 0; b < BATCH; ++b) {
      const uint start = batch + b * p.run;
      const bool any_precedes = start < own_start || (start > own_start && start < end && least != 0);
      place += any_precedes ? min(ends[b], end) - start : 0;
    }
  }

  // 3. Move the key and its value. The last merge turns the code back into a key.
  store(target, place, p.run * p.ways < planned.count ? code : decode(p, code));
  for (uint word = 0; word < p.value_words; ++word) {
    store_word(values_to, place * p.value_words + word, load_word(values_from, at * p.value_words + word));
  }
}
