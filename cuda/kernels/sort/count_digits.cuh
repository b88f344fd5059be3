// The start of a radix pass: each workgroup counts the digits of a run of tiles, with shared atomics.
// The first launch also surveys the keys, so that passes over digits that never vary can be left out.
// BY_BYTE_AND_STEP, it counts them a second time, for `deal_steps`.
// Removes: all waiting between workgroups in the scatter. Remains: one more read of the keys, at full bandwidth.
// Instances: <u32|u64, 0, COUNT_THREADS|COUNT_THREADS/2, BY_BYTE>
// Instances: <u32|u64, 1, COUNT_THREADS/2|COUNT_THREADS/4, BY_BYTE>
// Instances: <u32, 0|1, COUNT_THREADS|COUNT_THREADS/2, BY_BYTE_AND_STEP>
// Instances: <u32, 0|1, COUNT_THREADS, BY_RULER>
// Instances: <u32|u64, 0, COUNT_THREADS|COUNT_THREADS/2, BY_FIELD>
#include "sort/steps.cuh"

namespace kernels::sort {

template <class T, uint FLOATS, uint THREADS, uint DIGIT>
__global__ void __launch_bounds__(THREADS)
    count_digits(const T* given, T* sorted, T* spare, uint* state, uint* counts, uint* surveys, const uint* counter,
                 StepParams s, SortParams planned) {
  // Differs: Vulkan cannot start a dispatch early.
  await_last_launch(true);
  const SortParams p = with_live_runs(counter, planned);
  constexpr uint VECTORS = FLOATS != 0 && DIGIT == BY_BYTE ? 8 : 4;

  __shared__ uint counters[RADIX];
  __shared__ uint survey[SURVEY_WORDS];
  __shared__ uint step_counters[uint(DIGIT == BY_BYTE_AND_STEP) * MOST_STEPS + 1];
  __shared__ uint least_draw;
  __shared__ uint greatest_draw;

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
  const auto tally = [&](T given_key) {
    const T key = sort_order(FLOATS != 0, given_key);
    const uint digit = uint(position_of(DIGIT == BY_RULER, ruler, key) >> digit_shift) % RADIX;
    atomicAdd(&counters[DIGIT == BY_FIELD ? field_digit(p, key) : digit], 1u);
    if (DIGIT == BY_BYTE_AND_STEP)
      atomicAdd(&step_counters[step_of(FLOATS != 0, ruler, code_of(FLOATS != 0, s, uint(given_key)))], 1u);
    if (DIGIT != BY_RULER) differences |= key ^ model;
    if (FLOATS == 0) return;
    negatives += uint(key < SIGN_BIT<T>);
    zeros += uint(key == SIGN_BIT<T>);
    nans += uint(key == ~T(0));
    plain_zeros += uint(given_key == 0);
  };

  // All workgroups draw the same keys, and so make the same ruler.
  const auto draw_ruler = [&]() {
    const uint code = code_of(FLOATS != 0, s, uint(drawn));
    if (threadIdx.x < STEP_DRAWS) atomicMin(&least_draw, code);
    if (threadIdx.x < STEP_DRAWS) atomicMax(&greatest_draw, code);
    for (uint step = threadIdx.x; step < s.steps; step += THREADS) step_counters[step] = 0;
    __syncthreads();
    ruler = ruler_around(FLOATS != 0, least_draw, greatest_draw, s.steps);
    if (group_index() != 0 || threadIdx.x != 0) return;
    store_ruler(state, ruler);
    state[STATE_STEP_VOTES] = 0;
  };

  // Whole vectors, then the few keys that are left. Going backwards leaves in L2 the keys that the scatter reads first.
  const auto count_keys = [&](const T* source, uint first, uint end) {
    const uint STEP = VECTORS * THREADS * VECTOR_SIZE<T>;
    const uint turns = max((end - first + STEP - 1) / STEP, 1u);
    for (uint turn = turns; turn != 0; --turn) {
      const uint at = first + (turn - 1) * STEP + threadIdx.x * VECTOR_SIZE<T>;
      Vector<T> keys[VECTORS];
#pragma unroll
      for (uint v = 0; v < VECTORS; ++v) {
        const uint index = at + v * THREADS * VECTOR_SIZE<T>;
        const uint from = index + VECTOR_SIZE<T> <= end ? index : 0;
        // Differs: a shader cannot give this hint. It gains nothing for 64-bit keys.
        keys[v] = sizeof(T) == 4 ? load_vector_once(source, from) : load_vector(source, from);
      }
      if (DIGIT == BY_BYTE_AND_STEP && turn == turns) draw_ruler();
#pragma unroll
      for (uint v = 0; v < VECTORS; ++v) {
        if (at + (v * THREADS + 1) * VECTOR_SIZE<T> <= end) {
#pragma unroll
          for (uint e = 0; e < VECTOR_SIZE<T>; ++e) tally(keys[v][e]);
        }
      }
    }
    if (threadIdx.x < (end - first) % VECTOR_SIZE<T>) tally(source[end - 1 - threadIdx.x]);
  };

  const uint thread = threadIdx.x;
  const uint run = group_index();
  const uint pass = p.survey != 0 ? lowest_digit<T>(p, state) : p.pass;
  const uint passes = p.survey != 0 || DIGIT == BY_FIELD ? 1u << pass : state[STATE_PASSES];
  const bool needless =
      p.survey == 0 && DIGIT != BY_FIELD && (pass == state[STATE_CUT] || (state[STATE_RELAYED] >> pass) % 2 != 0);
  if (run >= p.runs || (passes >> pass) % 2 == 0 || needless || is_by_value<T>(p, state) != (DIGIT == BY_RULER)) return;
  if (DIGIT == BY_RULER) ruler = load_ruler(state);
  const T* source = pass_source(passes, pass, given, sorted, spare);
  digit_shift = 8 * pass + (sizeof(T) == 4 ? digit_offset(p, state) : 0);
  if (DIGIT == BY_BYTE_AND_STEP) drawn = given[random_index(s.seed + thread % STEP_DRAWS, p.count)];
  model = sort_order(FLOATS != 0, source[0]);
  for (uint digit = thread; digit < RADIX; digit += THREADS) counters[digit] = 0;
  if (thread < SURVEY_WORDS) survey[thread] = 0;
  if (DIGIT == BY_BYTE_AND_STEP && thread == 0) least_draw = ~0u;
  if (DIGIT == BY_BYTE_AND_STEP && thread == 0) greatest_draw = 0;
  // Relays need their ledger cleared.
  for (uint word = 4 * (run * THREADS + thread); word < p.relays; word += 4 * p.runs * THREADS) {
    store_four_words(ledger_after(p, counts), word, splat(0));
  }
  __syncthreads();

  // 1. Count the run's keys.
  const uint first = min(first_tile(p, run) * p.tile, p.count);
  const uint end = min(first_tile(p, run + 1) * p.tile, p.count);
  count_keys(source, first, end);

  // 2. Write the counts. The first launch adds its survey; the later ones add to their band's totals.
  if (p.survey != 0) {
    atomicOr(&survey[SURVEY_VARYING], uint(differences));
    atomicOr(&survey[SURVEY_VARYING + 1], uint(uint64_t(differences) >> 32));
  }
  if (FLOATS != 0) {
    atomicAdd(&survey[SURVEY_NEGATIVES], negatives);
    atomicAdd(&survey[SURVEY_ZEROS], zeros);
    atomicAdd(&survey[SURVEY_NANS], nans);
    atomicAdd(&survey[SURVEY_ALTERED], zeros - plain_zeros + nans);
  }
  __syncthreads();
  uint* totals = counts + (first_band_row(p, pass) + run / p.band) * RADIX;
  for (uint digit = thread; digit < RADIX; digit += THREADS) {
    counts[run * RADIX + digit] = counters[digit];
    if (p.survey == 0) atomicAdd(&totals[digit], counters[digit]);
  }
  for (uint step = thread; DIGIT == BY_BYTE_AND_STEP && step < s.steps; step += THREADS) {
    state[STATE_STEP_ROWS + run * s.steps + step] = step_counters[step];
  }
  if (p.survey != 0 && thread < SURVEY_WORDS) surveys[run * SURVEY_WORDS + thread] = survey[thread];
}

}  // namespace kernels::sort
