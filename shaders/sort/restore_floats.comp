// The passes sort every zero as +0 and every NaN as the same one. This gives them their own bits again: a stable sort
// leaves each kind together and in its original order, so a run that has any copies them from the input.
// Removes: float comparisons from the passes. Remains: a read of each run that has a -0 or a NaN.
// Types: u32 u64
#version 460
#include "sort/passes.glsl"

layout(constant_id = 0) const uint THREADS = 256;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer given, sorted, surveys, counter;
  SortParams planned;
};
HAS_LIVE_COUNT(SortParams);
SortParams p = with_live_count(counter, planned);

#include "common/collectives.glsl"

const uint ITEMS = 8;

shared uint next_zero;
shared uint next_nan;

void main() {
  const uint thread = thread_index();
  const uint run = group_index();
  if (run >= p.runs || load_word(surveys, run * SURVEY_WORDS + SURVEY_ALTERED) == 0) return;

  // 1. Zeros follow all negative keys and the earlier runs' zeros. NaNs precede the later runs' NaNs at the very end.
  if (thread == 0) {
    next_zero = 0;
    next_nan = p.count;
  }
  barrier();
  for (uint other = thread; other < p.runs; other += THREADS) {
    const Pointer survey = advance_words(surveys, other * SURVEY_WORDS);
    atomicAdd(next_zero, load_word(survey, SURVEY_NEGATIVES) + (other < run ? load_word(survey, SURVEY_ZEROS) : 0));
    if (other >= run) atomicAdd(next_nan, 0 - load_word(survey, SURVEY_NANS));
  }

  const uint end = min(first_tile(p, run + 1) * p.tile, p.count);
  for (uint first = first_tile(p, run) * p.tile; first < end; first += THREADS * ITEMS) {
    // 2. Count a thread's zeros in the low half of a word, and its NaNs in the high half.
    T keys[ITEMS];
    uint kinds[ITEMS];
    uint count = 0;
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) keys[i] = load(given, min(first + thread * ITEMS + i, end - 1));
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
      const T magnitude = magnitude_of(keys[i]);
      kinds[i] = first + thread * ITEMS + i >= end ? 0 : uint(magnitude == 0) + (uint(magnitude > INFINITY_BITS) << 16);
      count += kinds[i];
    }
    barrier();
    const uint zeros_start = next_zero;
    const uint nans_start = next_nan;

    // 3. Write them in order.
    uint before = workgroup_exclusive_sum(count);
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
      const uint place = kinds[i] == 1 ? zeros_start + before % 65536 : nans_start + (before >> 16);
      if (kinds[i] != 0) store(sorted, place, keys[i]);
      before += kinds[i];
    }
    if (thread == THREADS - 1) {
      next_zero = zeros_start + before % 65536;
      next_nan = nans_start + (before >> 16);
    }
  }
}
