// The start of a radix pass: each workgroup counts the digits of a run of tiles, with shared atomics.
// The first launch also surveys the keys, so that passes over digits that never vary can be left out.
// BY_BYTE_AND_STEP, it counts them a second time, for `deal_steps`.
// Removes: all waiting between workgroups in the scatter. Remains: one more read of the keys, at full bandwidth.
// Types: u32 u64
#version 460
#include "sort/steps.glsl"

layout(constant_id = 0) const uint FLOATS = 0;
layout(constant_id = 1) const uint THREADS = 256;
layout(constant_id = 2) const uint DIGIT = BY_BYTE;
layout(local_size_x_id = 1) in;
layout(push_constant) uniform Arguments {
  Pointer given, sorted, spare, state, counts, surveys, counter;
  StepParams s;
  SortParams planned;
};
SortParams p = with_live_runs(counter, planned);

const uint VECTORS = FLOATS != 0 && DIGIT == BY_BYTE ? 8 : 4;

shared uint counters[RADIX];
shared uint survey[SURVEY_WORDS];
shared uint step_counters[uint(DIGIT == BY_BYTE_AND_STEP) * MOST_STEPS + 1];
shared uint least_draw;
shared uint greatest_draw;

uint digit_shift;
Ruler ruler;
T model;
T drawn;
T differences = 0;
uint negatives = 0;
uint zeros = 0;
uint nans = 0;
uint plain_zeros = 0;

// FLOATS is for the first pass, which sees them as they were given.
void tally(T given_key) {
  const T key = sort_order(FLOATS != 0, given_key);
  const uint digit = uint(position_of(DIGIT == BY_RULER, ruler, key) >> digit_shift) % RADIX;
  atomicAdd(counters[DIGIT == BY_FIELD ? field_digit(p, key) : digit], 1u);
  if (DIGIT == BY_BYTE_AND_STEP)
    atomicAdd(step_counters[step_of(FLOATS != 0, ruler, code_of(FLOATS != 0, s, uint(given_key)))], 1u);
  if (DIGIT != BY_RULER) differences |= key ^ model;
  if (FLOATS == 0) return;
  negatives += uint(key < SIGN_BIT);
  zeros += uint(key == SIGN_BIT);
  nans += uint(key == ~T(0));
  plain_zeros += uint(given_key == 0);
}

// All workgroups draw the same keys, and so make the same ruler.
void draw_ruler() {
  const uint code = code_of(FLOATS != 0, s, uint(drawn));
  if (gl_LocalInvocationID.x < STEP_DRAWS) atomicMin(least_draw, code);
  if (gl_LocalInvocationID.x < STEP_DRAWS) atomicMax(greatest_draw, code);
  for (uint step = gl_LocalInvocationID.x; step < s.steps; step += THREADS) step_counters[step] = 0;
  barrier();
  ruler = ruler_around(FLOATS != 0, least_draw, greatest_draw, s.steps);
  if (group_index() != 0 || gl_LocalInvocationID.x != 0) return;
  store_ruler(state, ruler);
  store_word(state, STATE_STEP_VOTES, 0);
}

// Whole vectors, then the few keys that are left. Going backwards leaves in L2 the keys that the scatter reads first.
void count_keys(Pointer source, uint first, uint end) {
  const uint STEP = VECTORS * THREADS * VECTOR_SIZE;
  const uint turns = max((end - first + STEP - 1) / STEP, 1u);
  for (uint turn = turns; turn != 0; --turn) {
    const uint at = first + (turn - 1) * STEP + gl_LocalInvocationID.x * VECTOR_SIZE;
    Vector keys[VECTORS];
    [[unroll]] for (uint v = 0; v < VECTORS; ++v) {
      const uint index = at + v * THREADS * VECTOR_SIZE;
      const uint from = index + VECTOR_SIZE <= end ? index : 0;
      // Differs: the ruler's registers would make the compiler start each load only when it has used the last.
      keys[v] =
          DIGIT == BY_RULER || DIGIT == BY_BYTE_AND_STEP ? load_vector_early(source, from) : load_vector(source, from);
    }
    if (DIGIT == BY_BYTE_AND_STEP && turn == turns) draw_ruler();
    [[unroll]] for (uint v = 0; v < VECTORS; ++v) {
      if (at + (v * THREADS + 1) * VECTOR_SIZE <= end) {
        [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) tally(keys[v][e]);
      }
    }
  }
  if (gl_LocalInvocationID.x < (end - first) % VECTOR_SIZE) tally(load(source, end - 1 - gl_LocalInvocationID.x));
}

void main() {
  const uint thread = gl_LocalInvocationID.x;
  const uint run = group_index();
  const uint pass = p.survey != 0 ? lowest_digit(p, state) : p.pass;
  const uint passes = p.survey != 0 || DIGIT == BY_FIELD ? 1u << pass : load_word(state, STATE_PASSES);
  const bool needless = p.survey == 0 && DIGIT != BY_FIELD &&
                        (pass == load_word(state, STATE_CUT) || (load_word(state, STATE_RELAYED) >> pass) % 2 != 0);
  if (run >= p.runs || (passes >> pass) % 2 == 0 || needless || is_by_value(p, state) != (DIGIT == BY_RULER)) return;
  if (DIGIT == BY_RULER) ruler = load_ruler(state);
  const Pointer source = pass_source(passes, pass, given, sorted, spare);
  digit_shift = 8 * pass + (SIZEOF_T == 4 ? digit_offset(p, state) : 0);
  if (DIGIT == BY_BYTE_AND_STEP) drawn = load_early(given, random_index(s.seed + thread % STEP_DRAWS, p.count));
  model = sort_order(FLOATS != 0, load(source, 0));
  for (uint digit = thread; digit < RADIX; digit += THREADS) counters[digit] = 0;
  if (thread < SURVEY_WORDS) survey[thread] = 0;
  if (DIGIT == BY_BYTE_AND_STEP && thread == 0) least_draw = ~0u;
  if (DIGIT == BY_BYTE_AND_STEP && thread == 0) greatest_draw = 0;
  // Relays need their ledger cleared.
  for (uint word = 4 * (run * THREADS + thread); word < p.relays; word += 4 * p.runs * THREADS) {
    store_four_words(ledger_after(p, counts), word, splat(0));
  }
  barrier();

  // 1. Count the run's keys.
  const uint first = min(first_tile(p, run) * p.tile, p.count);
  const uint end = min(first_tile(p, run + 1) * p.tile, p.count);
  count_keys(source, first, end);

  // 2. Write the counts. The first launch adds its survey; the later ones add to their band's totals.
  if (p.survey != 0) {
    atomicOr(survey[SURVEY_VARYING], uint(differences));
    atomicOr(survey[SURVEY_VARYING + 1], uint(uint64_t(differences) >> 32));
  }
  if (FLOATS != 0) {
    atomicAdd(survey[SURVEY_NEGATIVES], negatives);
    atomicAdd(survey[SURVEY_ZEROS], zeros);
    atomicAdd(survey[SURVEY_NANS], nans);
    atomicAdd(survey[SURVEY_ALTERED], zeros - plain_zeros + nans);
  }
  barrier();
  const Pointer totals = advance_words(counts, (first_band_row(p, pass) + run / p.band) * RADIX);
  for (uint digit = thread; digit < RADIX; digit += THREADS) {
    store_word(counts, run * RADIX + digit, counters[digit]);
    if (p.survey == 0) atomicAdd(Words(totals).at[digit], counters[digit]);
  }
  for (uint step = thread; DIGIT == BY_BYTE_AND_STEP && step < s.steps; step += THREADS) {
    store_word(state, STATE_STEP_ROWS + run * s.steps + step, step_counters[step]);
  }
  if (p.survey != 0 && thread < SURVEY_WORDS) store_word(surveys, run * SURVEY_WORDS + thread, survey[thread]);
}
