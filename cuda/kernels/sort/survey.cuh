// Follows the first count. One workgroup reads the surveys and decides which passes are needed. The others each total
// a band's counts, and zero its totals for the later passes, whose counts add to them by themselves.
// If the sort may go by steps, several workgroups total those, and the last of them to finish decides.
// If CHOOSY, it also draws some keys, and picks the passes that are relays one by one.
// Removes: a launch to scan the counts in every pass. Remains: the latency of this one.
// Instances: <u32|u64, SURVEY_THREADS, 0>
// Instances: <u32, SURVEY_THREADS, 1>
#include "sort/ruler.cuh"

namespace kernels::sort {

template <class T, uint THREADS, uint CHOOSY>
__global__ void __launch_bounds__(THREADS)
    survey(const T* given, uint* state, uint* counts, const uint* surveys, uint* gates, const uint* counter,
           BitmapParams bitmap, StepParams s, SortParams planned) {
  // Differs: Vulkan cannot start a dispatch early.
  await_last_launch(true);
  const SortParams p = with_live_count(counter, planned);
  constexpr uint BATCH = SUBGROUP_WIDTH / 2;
  constexpr uint STEP_BATCH = 9;

  __shared__ uint differences[2];  // the bits that vary
  __shared__ uint step_totals[STEP_COLUMNS];
  __shared__ uint open_ways;
  __shared__ uint refusal;
  __shared__ uint decides;
  __shared__ uint seen_values[sizeof(T)][RADIX / 32];  // of each digit, a bit for each

  // With values, a relay pays only where few sectors are half-written, because the keys crowd into few values of its
  // digit.
  const auto draw_digits = [&]() {
    for (uint draw = threadIdx.x; draw < RADIX; draw += THREADS) {
      const T key = sort_order(p.floats != 0, given[random_index(s.seed + draw, p.count)]) >> digit_offset(p, state);
#pragma unroll
      for (uint pass = 0; pass < sizeof(T); ++pass) {
        atomicOr(&seen_values[pass][digit_of(key, pass) / 32], 1u << digit_of(key, pass) % 32);
      }
    }
  };

  const auto crowded_passes = [&]() -> uint {
    uint crowded = 0;
#pragma unroll
    for (uint pass = 0; pass < sizeof(T); ++pass) {
      uint seen = 0;
#pragma unroll
      for (uint word = 0; word < RADIX / 32; ++word) seen += __popc(seen_values[pass][word]);
      crowded |= uint(seen <= CROWDED_DIGITS) << pass;
    }
    return crowded;
  };

  const auto decide_passes = [&](uint lowest, bool steps_fit) {
    const uint offset = digit_offset(p, state);
    uint passes = p.floats << lowest | p.floats << (sizeof(T) - 1);  // these convert
#pragma unroll
    for (uint pass = 0; pass < MOST_PASSES; ++pass) {
      passes |= uint((differences[pass / 4] >> offset >> pass % 4 * 8) % RADIX != 0) << pass;
    }
    const uint span = differences[1] != 0 ? 33 + 31 - __clz(differences[1]) : 1 + 31 - __clz(differences[0]);
    const uint widest = bitmap_span(bitmap, p.count);
    const bool dense = widest != 0 && span <= widest && lowest <= BUCKET_BITS / 8;
    if (dense) {
      passes &= ~0u << (BUCKET_BITS / 8);
      if (differences[0] >> (BUCKET_BITS + 8) < WINDOW_BUCKETS) passes &= 1u << (BUCKET_BITS / 8);
      if (differences[0] >> BUCKET_BITS < WINDOW_BUCKETS) passes = 0;
    } else if (is_by_value<T>(p, state) || passes % (1u << lowest) != 0 || differences[0] % (1u << offset) != 0) {
      passes = (passes >> lowest << lowest) | 1u << sizeof(T);
    }
    // Lists hold no more bits than the sample saw vary. They need only the first pass, unless they overflow.
    const bool listed =
        p.survey == FIRST_PASS_AFTER_SAMPLE && state[STATE_LIST_USE] == FOR_SORT && passes == (3u | 1u << sizeof(T));
    if (listed) passes = 1;
    // Two passes take no longer than steps do.
    const bool by_steps = steps_fit && !dense && __popc(passes) > 2;
    if (s.steps != 0) state[STATE_BY_STEPS] = uint(by_steps);
    // A sort needs one pass even for equal keys, to copy them.
    passes = by_steps ? 0 : dense ? passes : max(passes, 1u << lowest);
    state[STATE_PASSES] = passes;
    if (p.survey == FIRST_PASS) state[STATE_CUT] = lowest;
    if (p.survey == FIRST_PASS) state[STATE_OFFSET] = 0;
    state[STATE_BY_VALUE] = uint(is_by_value<T>(p, state));
    const uint use = listed ? FOR_SORT : dense && passes == 3u << (BUCKET_BITS / 8) ? FOR_BITMAP : 0;
    state[STATE_LIST_USE] = use;
    state[STATE_LISTED] = use;
    state[STATE_SPAN] = dense ? max(span, BUCKET_BITS) : 0;
    // The first pass that runs has no totals but those of a count.
    const uint chosen = CHOOSY != 0 ? passes & (passes - 1) & crowded_passes() : (passes & p.relays) != 0 ? ~0u : 0;
    const uint relayed = dense || is_by_value<T>(p, state) ? 0 : chosen % (1u << sizeof(T));
    state[STATE_RELAYED] = relayed;
    // Lists that overflow call on the second pass, and on the finish.
    const uint by_byte = listed ? 3u | 1u << WAY_FINISH : (passes & ~relayed) | uint(relayed != 0) << WAY_RELAYS;
    open_ways = is_by_value<T>(p, state) ? 1u << WAY_BY_VALUE | 1u << WAY_FINISH : by_byte;
    open_ways |= uint(listed) << WAY_LISTS | uint(dense) << WAY_BITMAP | uint(by_steps) << WAY_STEPS;
  };

  const auto total_steps = [&](uint first_step) {
    const uint thread = threadIdx.x;

    for (uint column = thread; column < STEP_COLUMNS; column += THREADS) step_totals[column] = 0;
    __syncthreads();
    const uint column = 4 * thread % STEP_COLUMNS;
    const uint stride = 4 * THREADS / STEP_COLUMNS;
    Vector<uint> sums = splat(0);
    for (uint run = 4 * thread / STEP_COLUMNS; run < p.runs; run += STEP_BATCH * stride) {
#pragma unroll
      for (uint b = 0; b < STEP_BATCH; ++b) {
        const Vector<uint> four =
            load_four_words(state, STATE_STEP_ROWS + min(run + b * stride, p.runs - 1) * s.steps + first_step + column);
#pragma unroll
        for (uint e = 0; e < 4; ++e) sums[e] += run + b * stride < p.runs ? four[e] : 0;
      }
    }
#pragma unroll
    for (uint e = 0; e < 4; ++e) atomicAdd(&step_totals[column + e], sums[e]);
    __syncthreads();
    for (uint step = first_step + thread; step < first_step + STEP_COLUMNS; step += THREADS) {
      const uint total = step_totals[step - first_step];
      state[STATE_STEP_TOTALS + step] = total;
      state[STATE_STEP_TAKEN + step] = 0;
      if (total > s.room) atomicOr(&refusal, 1u << 16);
    }
  };

  // Reads the surveys, and totals the steps that fall to this one of the `voters`.
  const auto vote = [&](uint voter, uint voters, uint lowest) {
    const uint thread = threadIdx.x;
    uint2 own_differences = load_two_words(surveys, min(thread, p.runs - 1) * (SURVEY_WORDS / 2));
    if (thread < 2) differences[thread] = 0;
    if (thread == 0) refusal = 0;
    for (uint word = thread; CHOOSY != 0 && word < sizeof(T) * RADIX / 32; word += THREADS)
      seen_values[word / 8][word % 8] = 0;
    if (voter == 0 && thread < MOST_PASSES) state[STATE_TICKETS + thread] = 0;
    __syncthreads();
    if (CHOOSY != 0) draw_digits();
    if (s.steps != 0) total_steps(voter * STEP_COLUMNS);
    for (uint run = thread + THREADS; run < p.runs; run += THREADS) {
      own_differences.x |= surveys[run * SURVEY_WORDS + SURVEY_VARYING];
      own_differences.y |= surveys[run * SURVEY_WORDS + SURVEY_VARYING + 1];
    }
    atomicOr(&differences[0], own_differences.x);
    atomicOr(&differences[1], own_differences.y);
    __syncthreads();
    if (thread == 0) {
      uint votes = 1 + refusal;
      if (s.steps != 0) votes += atomicAdd(&state[STATE_STEP_VOTES], votes);
      decides = uint(votes % 65536 == voters);
      if (votes % 65536 == voters) decide_passes(lowest, s.steps != 0 && votes == voters);
    }
    __syncthreads();
    const bool sets_gates = decides != 0 && (s.steps != 0 || p.survey == FIRST_PASS_AFTER_SAMPLE);
    for (uint gate = thread; sets_gates && gate < WAYS * WAY_GATES; gate += THREADS) set_gate(gates, gate, open_ways);
  };

  // 1. The last workgroups decide.
  const uint band = group_index();
  const uint lowest = lowest_digit<T>(p, state);
  const uint voters = max(s.steps / STEP_COLUMNS, 1u);
  if (band >= p.band && band < p.band + voters) vote(band - p.band, voters, lowest);
  if (band >= p.band) return;

  // 2. The others total a band each.
  const uint end = min((band + 1) * p.band, p.runs);
  for (uint digit = threadIdx.x; digit < RADIX; digit += THREADS) {
    uint sum = 0;
    for (uint run = band * p.band; run < end; run += BATCH) {
#pragma unroll
      for (uint b = 0; b < BATCH; ++b) {
        const uint count = counts[min(run + b, end - 1) * RADIX + digit];
        sum += run + b < end ? count : 0;
      }
    }
#pragma unroll
    for (uint pass = 0; pass < MOST_PASSES; ++pass) {
      counts[(first_band_row(p, pass) + band) * RADIX + digit] = pass == lowest ? sum : 0;
    }
  }
}

}  // namespace kernels::sort
