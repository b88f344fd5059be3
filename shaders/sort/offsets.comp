// The middle of a radix pass: a workgroup for each digit scans its counts down the runs, and ends with their total.
// In the first launch, one more workgroup reads the surveys and decides which passes are needed.
// Removes: a general scan's reset and second launch. Remains: the latency of a launch.
// Types: u32
#version 460
#include "common/pointers.glsl"
#include "params/sort.h"

layout(constant_id = 0) const uint THREADS = 256;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments { Pointer state, counts, surveys, starts; SortParams p; };

#include "common/collectives.glsl"

const uint BATCH = 4;

shared uint survey[2];  // the bits that vary

void decide_passes() {
  const uint thread = gl_LocalInvocationID.x;
  if (thread < 2) survey[thread] = 0;
  barrier();
  for (uint i = thread; i < 2 * p.runs; i += THREADS) {
    atomicOr(survey[i % 2], load_word(surveys, i / 2 * SURVEY_WORDS + SURVEY_VARYING + i % 2));
  }
  barrier();
  if (thread != 0) return;

  uint passes = p.required;
  [[unroll]] for (uint pass = 0; pass < 8; ++pass) {
    passes |= uint((survey[pass / 4] >> (pass % 4 * 8)) % RADIX != 0) << pass;
  }
  const uint span = survey[1] != 0 ? 33 + findMSB(survey[1]) : 1 + findMSB(survey[0]);
  const bool dense = p.bitmap_bits != 0 && span <= p.bitmap_bits;
  if (dense) {
    passes &= ~0u << (BUCKET_BITS / 8);
    if (survey[0] >> (BUCKET_BITS + 8) < WINDOW_BUCKETS) passes &= 1u << (BUCKET_BITS / 8);
    if (survey[0] >> BUCKET_BITS < WINDOW_BUCKETS) passes = 0;
  }
  // A sort needs one pass even for equal keys, to copy them.
  store_word(state, STATE_PASSES, dense ? passes : max(passes, 1u));
  store_word(state, STATE_SPAN, dense ? max(span, BUCKET_BITS) : 0);
}

void main() {
  const uint digit = group_index();
  if (digit == RADIX && p.survey != 0) decide_passes();
  if (digit >= RADIX) return;
  if (p.survey == 0 && (Words(state).at[STATE_PASSES] >> p.pass) % 2 == 0) return;

  // 1. Each thread sums a stretch of the runs.
  const uint stretch = (p.runs + THREADS - 1) / THREADS;
  const uint own = gl_LocalInvocationID.x * stretch;
  const uint end = min(own + stretch, p.runs);
  uint sum = 0;
  for (uint run = own; run < end; run += BATCH) {
    [[unroll]] for (uint b = 0; b < BATCH; ++b) sum += run + b < end ? load_word(counts, (run + b) * RADIX + digit) : 0;
  }

  // 2. Scan the sums, then the stretch.
  uint start = workgroup_exclusive_sum(sum);
  for (uint run = own; run < end; ++run) {
    store_word(starts, run * RADIX + digit, start);
    start += load_word(counts, run * RADIX + digit);
  }
  if (gl_LocalInvocationID.x == THREADS - 1) store_word(starts, p.runs * RADIX + digit, start);
}
