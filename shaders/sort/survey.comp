// Follows the first count. One workgroup reads the surveys and decides which passes are needed. The others each total
// a band's counts, and zero its totals for the later passes, whose counts add to them by themselves.
// If the sort may go by steps, several workgroups total those, and the last of them to finish decides.
// If CHOOSY, it also draws some keys, and picks the passes that are relays one by one.
// Removes: a launch to scan the counts in every pass. Remains: the latency of this one.
// Types: u32 u64
#version 460
#include "sort/ruler.glsl"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint CHOOSY = 0;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer given, state, counts, surveys, gates, counter;
  BitmapParams bitmap;
  StepParams s;
  SortParams planned;
};
HAS_LIVE_COUNT(SortParams);
SortParams p = with_live_count(counter, planned);

const uint BATCH = SUBGROUP_WIDTH / 2;
const uint STEP_BATCH = 9;

shared uint differences[2];  // the bits that vary
shared uint step_totals[STEP_COLUMNS];
shared uint open_ways;
shared uint refusal;
shared uint decides;
shared uint seen_values[SIZEOF_T][RADIX / 32];  // of each digit, a bit for each

// With values, a relay pays only where few sectors are half-written, because the keys crowd into few values of its
// digit.
void draw_digits() {
  for (uint draw = gl_LocalInvocationID.x; draw < RADIX; draw += THREADS) {
    const T key =
        sort_order(p.floats != 0, load(given, random_index(s.seed + draw, p.count))) >> digit_offset(p, state);
    [[unroll]] for (uint pass = 0; pass < SIZEOF_T; ++pass) {
      atomicOr(seen_values[pass][digit_of(key, pass) / 32], 1u << digit_of(key, pass) % 32);
    }
  }
}

uint crowded_passes() {
  uint crowded = 0;
  [[unroll]] for (uint pass = 0; pass < SIZEOF_T; ++pass) {
    uint seen = 0;
    [[unroll]] for (uint word = 0; word < RADIX / 32; ++word) seen += bitCount(seen_values[pass][word]);
    crowded |= uint(seen <= CROWDED_DIGITS) << pass;
  }
  return crowded;
}

void decide_passes(uint lowest, bool steps_fit) {
  const uint offset = digit_offset(p, state);
  uint passes = p.floats << lowest | p.floats << (SIZEOF_T - 1);  // these convert
  [[unroll]] for (uint pass = 0; pass < MOST_PASSES; ++pass) {
    passes |= uint((differences[pass / 4] >> offset >> pass % 4 * 8) % RADIX != 0) << pass;
  }
  const uint span = differences[1] != 0 ? 33 + findMSB(differences[1]) : 1 + findMSB(differences[0]);
  const uint widest = bitmap_span(bitmap, p.count);
  const bool dense = widest != 0 && span <= widest && lowest <= BUCKET_BITS / 8;
  if (dense) {
    passes &= ~0u << (BUCKET_BITS / 8);
    if (differences[0] >> (BUCKET_BITS + 8) < WINDOW_BUCKETS) passes &= 1u << (BUCKET_BITS / 8);
    if (differences[0] >> BUCKET_BITS < WINDOW_BUCKETS) passes = 0;
  } else if (is_by_value(p, state) || passes % (1u << lowest) != 0 || differences[0] % (1u << offset) != 0) {
    passes = (passes >> lowest << lowest) | 1u << SIZEOF_T;
  }
  // Lists hold no more bits than the sample saw vary. They need only the first pass, unless they overflow.
  const bool listed = p.survey == FIRST_PASS_AFTER_SAMPLE && load_word_early(state, STATE_LIST_USE) == FOR_SORT &&
                      passes == (3u | 1u << SIZEOF_T);
  if (listed) passes = 1;
  // Two passes take no longer than steps do.
  const bool by_steps = steps_fit && !dense && bitCount(passes) > 2;
  if (s.steps != 0) store_word(state, STATE_BY_STEPS, uint(by_steps));
  // A sort needs one pass even for equal keys, to copy them.
  passes = by_steps ? 0 : dense ? passes : max(passes, 1u << lowest);
  store_word(state, STATE_PASSES, passes);
  if (p.survey == FIRST_PASS) store_word(state, STATE_CUT, lowest);
  if (p.survey == FIRST_PASS) store_word(state, STATE_OFFSET, 0);
  store_word(state, STATE_BY_VALUE, uint(is_by_value(p, state)));
  const uint use = listed ? FOR_SORT : dense && passes == 3u << (BUCKET_BITS / 8) ? FOR_BITMAP : 0;
  store_word(state, STATE_LIST_USE, use);
  store_word(state, STATE_LISTED, use);
  store_word(state, STATE_SPAN, dense ? max(span, BUCKET_BITS) : 0);
  // The first pass that runs has no totals but those of a count.
  const uint chosen = CHOOSY != 0 ? passes & (passes - 1) & crowded_passes() : (passes & p.relays) != 0 ? ~0u : 0;
  const uint relayed = dense || is_by_value(p, state) ? 0 : chosen % (1u << SIZEOF_T);
  store_word(state, STATE_RELAYED, relayed);
  // Lists that overflow call on the second pass, and on the finish.
  const uint by_byte = listed ? 3u | 1u << WAY_FINISH : (passes & ~relayed) | uint(relayed != 0) << WAY_RELAYS;
  open_ways = is_by_value(p, state) ? 1u << WAY_BY_VALUE | 1u << WAY_FINISH : by_byte;
  open_ways |= uint(listed) << WAY_LISTS | uint(dense) << WAY_BITMAP | uint(by_steps) << WAY_STEPS;
}

void total_steps(uint first_step) {
  const uint thread = gl_LocalInvocationID.x;

  for (uint column = thread; column < STEP_COLUMNS; column += THREADS) step_totals[column] = 0;
  barrier();
  const uint column = 4 * thread % STEP_COLUMNS;
  const uint stride = 4 * THREADS / STEP_COLUMNS;
  uvec4 sums = splat(0);
  for (uint run = 4 * thread / STEP_COLUMNS; run < p.runs; run += STEP_BATCH * stride) {
    [[unroll]] for (uint b = 0; b < STEP_BATCH; ++b) {
      const uvec4 four =
          load_four_words(state, STATE_STEP_ROWS + min(run + b * stride, p.runs - 1) * s.steps + first_step + column);
      [[unroll]] for (uint e = 0; e < 4; ++e) sums[e] += run + b * stride < p.runs ? four[e] : 0;
    }
  }
  [[unroll]] for (uint e = 0; e < 4; ++e) atomicAdd(step_totals[column + e], sums[e]);
  barrier();
  for (uint step = first_step + thread; step < first_step + STEP_COLUMNS; step += THREADS) {
    const uint total = step_totals[step - first_step];
    store_word(state, STATE_STEP_TOTALS + step, total);
    store_word(state, STATE_STEP_TAKEN + step, 0);
    if (total > s.room) atomicOr(refusal, 1u << 16);
  }
}

// Reads the surveys, and totals the steps that fall to this one of the `voters`.
void vote(uint voter, uint voters, uint lowest) {
  const uint thread = gl_LocalInvocationID.x;
  uvec2 own_differences = load_two_words_early(surveys, min(thread, p.runs - 1) * (SURVEY_WORDS / 2));
  if (thread < 2) differences[thread] = 0;
  if (thread == 0) refusal = 0;
  for (uint word = thread; CHOOSY != 0 && word < SIZEOF_T * RADIX / 32; word += THREADS)
    seen_values[word / 8][word % 8] = 0;
  if (voter == 0 && thread < MOST_PASSES) store_word(state, STATE_TICKETS + thread, 0);
  barrier();
  if (CHOOSY != 0) draw_digits();
  if (s.steps != 0) total_steps(voter * STEP_COLUMNS);
  for (uint run = thread + THREADS; run < p.runs; run += THREADS) {
    own_differences.x |= load_word(surveys, run * SURVEY_WORDS + SURVEY_VARYING);
    own_differences.y |= load_word(surveys, run * SURVEY_WORDS + SURVEY_VARYING + 1);
  }
  atomicOr(differences[0], own_differences.x);
  atomicOr(differences[1], own_differences.y);
  barrier();
  if (thread == 0) {
    uint votes = 1 + refusal;
    if (s.steps != 0) votes += atomicAdd(Words(state).at[STATE_STEP_VOTES], votes);
    decides = uint(votes % 65536 == voters);
    if (votes % 65536 == voters) decide_passes(lowest, s.steps != 0 && votes == voters);
  }
  barrier();
  const bool sets_gates = decides != 0 && (s.steps != 0 || p.survey == FIRST_PASS_AFTER_SAMPLE);
  for (uint gate = thread; sets_gates && gate < WAYS * WAY_GATES; gate += THREADS) set_gate(gates, gate, open_ways);
}

void main() {
  // 1. The last workgroups decide.
  const uint band = group_index();
  const uint lowest = lowest_digit(p, state);
  const uint voters = max(s.steps / STEP_COLUMNS, 1u);
  if (band >= p.band && band < p.band + voters) vote(band - p.band, voters, lowest);
  if (band >= p.band) return;

  // 2. The others total a band each.
  const uint end = min((band + 1) * p.band, p.runs);
  for (uint digit = gl_LocalInvocationID.x; digit < RADIX; digit += THREADS) {
    uint sum = 0;
    for (uint run = band * p.band; run < end; run += BATCH) {
      [[unroll]] for (uint b = 0; b < BATCH; ++b) {
        const uint count = load_word_early(counts, min(run + b, end - 1) * RADIX + digit);
        sum += run + b < end ? count : 0;
      }
    }
    [[unroll]] for (uint pass = 0; pass < MOST_PASSES; ++pass) {
      store_word(counts, (first_band_row(p, pass) + band) * RADIX + digit, pass == lowest ? sum : 0);
    }
  }
}
