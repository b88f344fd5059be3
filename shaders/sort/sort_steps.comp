// Follows `deal_steps`, if that ran. A workgroup takes a run of steps, as many at a time as fit a tile, and orders them
// in shared memory, by way of bins. Those are the steps of a finer ruler, between the tile's least and greatest keys.
// Removes: the passes over the low digits. Remains: bank conflicts between bins.
// Types: u32
#version 460
#include "sort/steps.glsl"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint ITEMS = 20;
layout(constant_id = 2) const uint BY_VALUE = 0;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer dealt, state, sorted, counter;
  StepParams s;
  SortParams planned;
};
HAS_LIVE_COUNT(SortParams);
// Differs: in CUDA, the kernel does this as it fills its struct.
SortParams p = with_live_count(counter, planned);

// Differs: CUDA passes this as a template argument.
const uint VALUE_WORDS = 0;
#include "sort/bins.glsl"

shared uint least_code;
shared uint greatest_code;

T ahead[ITEMS];

// The start of a step: the last before this place, or before one up to STEP_CELL earlier.
uint bound_before(uint place) {
  const uint bound = load_word_early(state, STATE_STEP_BOUNDS + min(place, p.count - 1) / STEP_CELL);
  return place < p.count ? bound : p.count;
}

// Past the end, the last key repeats.
void load_ahead(uint begin, uint end) {
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) ahead[i] =
      load_early(dealt, min(begin + i * THREADS + thread_index(), end - 1));
}

// Keys beyond the ends of the `whole` ruler share the first and the last bin, so that they do not stretch this one.
Ruler fit_ruler(Ruler whole) {
  T low = ahead[0];
  T high = ahead[0];
  [[unroll]] for (uint i = 1; i < ITEMS; ++i) {
    low = min(low, ahead[i]);
    high = max(high, ahead[i]);
  }
  low = subgroup_reduce(OP_MIN, low);
  high = subgroup_reduce(OP_MAX, high);
  if (lane_index() == 0) atomicMin(least_code, low);
  if (lane_index() == 0) atomicMax(greatest_code, high);
  clear_bins();
  return ruler_between(BY_VALUE != 0, min(max(least_code, whole.least), whole.greatest),
                       min(max(greatest_code, whole.least), whole.greatest), BINS);
}

void count_bins(Ruler ruler, uint size) {
  // This is 1. Where NVIDIA's Vulkan driver knows that all lanes add the same, it branches around every atomic.
  const uint one = uint(thread_index() < p.runs * THREADS);
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    const bool is_key = i * THREADS + thread_index() < size;
    const uint bin = is_key ? step_of(BY_VALUE != 0, ruler, ahead[i]) : BINS + lane_index();
    words[i] = is_key ? ahead[i] : ~0u;
    ranks[i] = add_to_slot(bin, one) * 65536 + bin;
  }
  barrier();
  if (thread_index() == 0) least_code = ~0u;
}

void sort_run() {
  if (load_word_early(state, STATE_BY_STEPS) == 0) return;

  // 1. Find the run, and its first tile.
  const Ruler whole = load_ruler(state);
  const uint share = p.count / group_count() + 1;
  const uint run_end = bound_before((group_index() + 1) * share);
  uint begin = bound_before(group_index() * share);
  if (begin == run_end) return;
  uint end = run_end - begin <= ROOM ? run_end : bound_before(begin + ROOM);
  load_ahead(begin, end);
  open_slots();
  if (thread_index() == 0) least_code = ~0u;
  if (thread_index() == 0) greatest_code = 0;
  barrier();
  [[dont_unroll]] while (begin != run_end) {
    // 2. Deal the keys out to bins.
    const uint next_end = min(bound_before(end + ROOM), run_end);
    count_bins(fit_ruler(whole), end - begin);
    lay_out_bins(begin % SECTOR_KEYS);
    stage_words(begin % SECTOR_KEYS);

    // 3. Start loading the next tile, and order each bin.
    const uint upcoming = run_end - end <= ROOM ? run_end : next_end;
    load_ahead(end, upcoming);
    order_slots(TILE);

    // 4. Write the tile.
    write_tile(sorted, sorted, begin, s.flip ^ inversion(s.flip), inversion(s.flip), end - begin);
    begin = end;
    end = upcoming;
  }
}

// Differs: CUDA calls this from a kernel that fills the struct.
void main() { sort_run(); }
