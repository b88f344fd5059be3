// Takes the place of the radix passes, if the keys in each step of a ruler are few enough for one workgroup to sort.
// A workgroup groups a tile by step in shared memory, and reserves each group's places with one global atomic.
// Removes: all passes but one. Remains: groups of a few keys, which half-write their sectors.
// Types: u32
#version 460
#include "sort/steps.glsl"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint KEYS = 4;
layout(constant_id = 2) const uint FLOATS = 0;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer given, dealt, state, counter;
  StepParams s;
  SortParams planned;
};
HAS_LIVE_COUNT(SortParams);
// Differs: in CUDA, the kernel does this as it fills its struct.
SortParams p = with_live_count(counter, planned);

// Differs: CUDA passes these as template arguments.
const uint ITEMS = 4, WORDS = 1;
#include "sort/slots.glsl"

shared uint by_step[THREADS * KEYS];

Ruler ruler;
uvec4 starts;  // of the thread's steps among the dealt keys
uint valid;    // keys in this tile
T ahead[KEYS];
T codes[KEYS];
uint steps[KEYS];
uint places[KEYS];

uint item_of(uint i) { return (i / 4 * THREADS + thread_index()) * 4 + i % 4; }

// Past the end, the first keys repeat.
void load_ahead(uint first) {
  [[unroll]] for (uint i = 0; i < KEYS; i += 4) {
    const Vector four = load_vector_early(given, first + item_of(i + 3) < p.count ? first + item_of(i) : 0);
    [[unroll]] for (uint e = 0; e < 4; ++e) ahead[i + e] = four[e];
  }
}

// Items past the end go to slots after the steps'. The array may end in part of a vector.
void take_keys(uint first) {
  valid = min(p.count - first, THREADS * KEYS);
  if (valid % 4 != 0) {
    [[unroll]] for (uint i = 0; i < KEYS; ++i) {
      if (item_of(i) / 4 == valid / 4) ahead[i] = load_early(given, first + min(item_of(i), valid - 1));
    }
  }
  [[unroll]] for (uint i = 0; i < KEYS; ++i) {
    codes[i] = code_of(FLOATS != 0, s, ahead[i]);
    steps[i] = step_of(FLOATS != 0, ruler, codes[i]);
  }
  // A loop of one turn or none is a branch that the compiler will not turn into a choice for every key.
  [[dont_unroll]] for (uint turn = valid; turn < THREADS * KEYS; turn += THREADS * KEYS) {
    [[unroll]] for (uint i = 0; i < KEYS; ++i) steps[i] =
        item_of(i) < turn ? steps[i] : s.steps + thread_index() % STEP_COLUMNS;
  }
}

void find_starts() {
  const uvec4 totals = load_four_words(state, STATE_STEP_TOTALS + min(4 * thread_index(), s.steps - 4));
  uint start = workgroup_exclusive_sum(totals[0] + totals[1] + totals[2] + totals[3]);
  // The workgroups share out the table in which `sort_steps` looks up where its tiles may end.
  const bool notes = 4 * thread_index() < s.steps && thread_index() % group_count() == group_index();
  [[unroll]] for (uint e = 0; e < 4; ++e) {
    starts[e] = start;
    start += totals[e];
    for (uint cell = (starts[e] + STEP_CELL - 1) / STEP_CELL; notes && cell * STEP_CELL < start; ++cell) {
      store_word(state, STATE_STEP_BOUNDS + cell, starts[e]);
    }
  }
}

// Atomics on one slot queue up. So where keys come in order, the first lane adds for all that share its step.
void rank_keys() {
  const LaneMask paired = subgroupBallot(steps[0] == subgroupShuffleXor(steps[0], 1));
  if (count_lanes(paired) <= SUBGROUP_WIDTH / 2) {
    // This is 1. Where NVIDIA's Vulkan driver knows that all lanes add the same, it branches around every atomic.
    const uint one = uint(thread_index() < p.runs * THREADS);
    [[unroll]] for (uint i = 0; i < KEYS; ++i) places[i] = add_to_slot(steps[i], one);
    return;
  }
  [[unroll]] for (uint i = 0; i < KEYS; ++i) {
    const bool in_crowd = steps[i] == subgroupShuffle(steps[i], 0);
    const LaneMask crowd = subgroupBallot(in_crowd);
    const uint amount = lane_index() == 0 ? count_lanes(crowd) : uint(!in_crowd);
    const uint taken = add_to_slot(amount != 0 ? steps[i] : thread_index(), amount);
    const uint for_crowd = subgroupShuffle(taken, 0) + count_lower_lanes(crowd);
    places[i] = in_crowd ? for_crowd : taken;
  }
}

// Leaves in each step's slot what turns a place in the tile into one among the dealt keys.
void group_keys() {
  const uvec4 sizes = staged[HALO + thread_index()];
  uvec4 taken = splat(0);
  if (4 * thread_index() < s.steps) {
    [[unroll]] for (uint e = 0; e < 4; ++e) {
      taken[e] = atomicAdd(Words(state).at[STATE_STEP_TAKEN + e * (s.steps / 4) + thread_index()], sizes[e]);
    }
  }
  lay_out_bins(0);
  uvec4 shifts = staged[HALO + thread_index()];
  [[unroll]] for (uint i = 0; i < KEYS; ++i) places[i] += slot(steps[i]);
  [[unroll]] for (uint i = 0; i < KEYS; ++i) by_step[places[i]] = codes[i];
  barrier();
  [[unroll]] for (uint e = 0; e < 4; ++e) shifts[e] = starts[e] + taken[e] - shifts[e];
  staged[HALO + thread_index()] = shifts;
  barrier();
}

void write_keys() {
  [[unroll]] for (uint i = 0; i < KEYS; ++i) codes[i] = by_step[i * THREADS + thread_index()];
  [[unroll]] for (uint i = 0; i < KEYS; ++i) places[i] =
      slot(step_of(FLOATS != 0, ruler, codes[i])) + i * THREADS + thread_index();
  barrier();
  if (valid == THREADS * KEYS) {
    [[unroll]] for (uint i = 0; i < KEYS; ++i) store(dealt, places[i], codes[i]);
    return;
  }
  [[unroll]] for (uint i = 0; i < KEYS; ++i) {
    if (i * THREADS + thread_index() < valid) store(dealt, places[i], codes[i]);
  }
}

void deal_tiles() {
  if (load_word(state, STATE_BY_STEPS) == 0) return;

  // 1. Find where the steps start.
  const uint stride = group_count() * THREADS * KEYS;
  load_ahead(group_index() * THREADS * KEYS);
  ruler = load_ruler(state);
  find_starts();
  [[dont_unroll]] for (uint first = group_index() * THREADS * KEYS; first < p.count; first += stride) {
    // 2. Rank the keys within their steps.
    take_keys(first);
    load_ahead(first + stride);
    clear_bins();
    rank_keys();
    barrier();

    // 3. Group them, and write them.
    group_keys();
    write_keys();
  }
}

// Differs: CUDA calls this from a kernel that fills the struct.
void main() { deal_tiles(); }
