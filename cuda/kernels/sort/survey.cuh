// Follows the first count. One workgroup reads the surveys and decides which passes are needed. The others each total
// a band's counts, and zero its totals for the later passes, whose counts add to them by themselves.
// If the sort may go by steps, more workgroups total those.
// Removes: a launch to scan the counts in every pass. Remains: the latency of this one.
// Instances: <u32|u64, SURVEY_THREADS>
#include "sort/ruler.cuh"

namespace kernels::sort {

template <class T, uint THREADS>
__global__ void __launch_bounds__(THREADS)
    survey(uint* state, uint* counts, const uint* __restrict__ surveys, uint* gates, const uint* counter,
           BitmapParams bitmap, StepParams s, SortParams planned) {
  const SortParams p = with_live_count(counter, planned);
  constexpr uint BATCH = SUBGROUP_WIDTH / 2;
  constexpr uint STEP_BATCH = 9;

  __shared__ uint differences[2];  // the bits that vary
  __shared__ uint step_totals[STEP_COLUMNS];
  __shared__ uint open_ways;

  const auto decide_passes = [&](uint lowest) {
    const uint thread = threadIdx.x;
    if (thread < 2) differences[thread] = 0;
    __syncthreads();
    for (uint i = thread; i < 2 * p.runs; i += THREADS) {
      atomicOr(&differences[i % 2], surveys[i / 2 * SURVEY_WORDS + SURVEY_VARYING + i % 2]);
    }
    __syncthreads();
    if (thread != 0) return;

    const uint offset = digit_offset(p, state);
    uint passes = p.floats << lowest | p.floats << (sizeof(T) - 1);  // these convert
#pragma unroll
    for (uint pass = 0; pass < MOST_PASSES; ++pass) {
      passes |= uint((differences[pass / 4] >> (pass % 4 * 8 + offset)) % RADIX != 0) << pass;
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
    const bool listed = p.survey == FIRST_PASS_AFTER_SAMPLE && state[STATE_LIST_USE] == FOR_SORT &&
                        passes == (3u << lowest | 1u << sizeof(T));
    if (listed) passes = 1u << lowest;
    // Two passes take no longer than steps do.
    if (s.steps != 0 && (dense || __popc(passes) <= 2)) atomicOr(&state[STATE_STEPS_REFUSED], 1u);
    // A sort needs one pass even for equal keys, to copy them.
    state[STATE_PASSES] = dense ? passes : max(passes, 1u << lowest);
    state[STATE_CUT] = lowest;
    state[STATE_OFFSET] = offset;
    state[STATE_NOTED] = 0;
    state[STATE_BY_VALUE] = uint(is_by_value<T>(p, state));
    const uint use = listed ? FOR_SORT : dense && passes == 3u << (BUCKET_BITS / 8) ? FOR_BITMAP : 0;
    state[STATE_LIST_USE] = use;
    state[STATE_LISTED] = use;
    state[STATE_SPAN] = dense ? max(span, BUCKET_BITS) : 0;
    // Lists that overflow call on the second pass, and on the finish.
    const uint by_byte = listed ? 3u << lowest | 1u << WAY_FINISH : max(passes, 1u << lowest);
    open_ways = is_by_value<T>(p, state) ? 1u << WAY_BY_VALUE | 1u << WAY_FINISH : by_byte;
    open_ways |= uint(listed) << WAY_LISTS | uint(dense) << WAY_BITMAP;
  };

  const auto total_steps = [&](uint first_step) {
    const uint thread = threadIdx.x;
    if (first_step >= s.steps) return;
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
      if (total > s.room) atomicOr(&state[STATE_STEPS_REFUSED], 1u);
    }
  };

  // 1. One workgroup decides, and those after it total steps.
  const uint band = group_index();
  const uint lowest = lowest_digit<T>(p, state);
  if (band == p.band) {
    decide_passes(lowest);
    __syncthreads();
    const bool has_gates = s.steps != 0 || p.survey == FIRST_PASS_AFTER_SAMPLE;
    for (uint gate = threadIdx.x; has_gates && gate < WAYS * WAY_GATES; gate += THREADS)
      set_gate(gates, gate, open_ways);
  }
  if (band > p.band) total_steps((band - p.band - 1) * STEP_COLUMNS);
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
