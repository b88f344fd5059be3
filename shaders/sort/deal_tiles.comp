// The second launch of the sample sort. Evenly spaced keys of the sorted sample are splitters, and the keys between two
// of them are an interval. A workgroup groups a tile by interval, in its own place, and notes where each piece lies.
// Removes: counts over the whole array, and the launches that they take. Remains: a bisection for each key.
// Types: u32 u64
#version 460
#include "sort/codes.glsl"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint KEYS = 4;
layout(constant_id = 2) const uint TAGGED = 0;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer given, drawn, drawn_origins, dealt, dealt_origins, pieces, counter;
  SmallSortParams planned;
};
HAS_LIVE_COUNT(SmallSortParams);
// Differs: in CUDA, the kernel does this as it fills its struct.
SmallSortParams p = with_live_count(counter, planned);

// Differs: CUDA passes these as template arguments.
const uint ITEMS = 4, WORDS = 1;
#include "sort/slots.glsl"

// A binary tree in which node k has the children 2k and 2k + 1, so that the nodes of a level lie in different banks.
// A code goes to the right of those that are less.
shared T splitters[THREADS];
shared uint interval_of_least;

shared T grouped[THREADS * KEYS];
shared uint grouped_origins[TAGGED * THREADS * KEYS + 1];

// An interval has four bins, since atomics on one would queue up if the keys were in order.

// Codes that equal a splitter's go to its right if it was drawn from an earlier tile. That shares them out between
// the intervals, and keeps them in the order of their origins. So the splitter counts as one less, unless that would
// wrap. Without tags, a key that several splitters have goes only between them, where it needs no sorting.
void load_splitters(uint first) {
  const uint node = max(thread_index() % p.intervals, 1u);
  const uint interval = ((2 * node + 1) * p.intervals >> (findMSB(node) + 1)) - p.intervals;
  const uint origin = load_word(drawn_origins, interval * (p.draws / p.intervals));
  const T code = encode(p, splitter_key(p, drawn, interval), origin);
  const bool ends_pure = TAGGED == 0 && is_pure(p, drawn, interval - 1);
  const bool starts_pure = TAGGED == 0 && is_pure(p, drawn, interval);
  const bool goes_right = ends_pure == starts_pure ? origin < first : starts_pure;
  splitters[thread_index()] = code - T(goes_right && code != 0);
  if (thread_index() == 0) interval_of_least = 0;
  clear_bins();
  if (goes_right && code == 0) atomicMax(interval_of_least, interval);
  barrier();
}

void deal_tile() {
  const uint thread = thread_index();
  const uint first = group_index() * THREADS * KEYS;
  const uint valid = valid_in_tile(p.count, first, THREADS * KEYS);
  if (valid == 0) return;

  // 1. Load the tile and the splitters.
  T codes[KEYS];
  [[unroll]] for (uint i = 0; i < KEYS; ++i) codes[i] = load_early(given, first + min(i * THREADS + thread, valid - 1));
  load_splitters(first);

  // 2. Take the keys down the tree.
  uint nodes[KEYS];
  [[unroll]] for (uint i = 0; i < KEYS; ++i) {
    codes[i] = encode(p, codes[i], first + i * THREADS + thread);
    nodes[i] = 1;
  }
  [[dont_unroll]] for (uint level = 1; level < p.intervals; level *= 2) {
    [[unroll]] for (uint i = 0; i < KEYS; ++i) nodes[i] = 2 * nodes[i] + uint(splitters[nodes[i]] < codes[i]);
  }

  // 3. Count them.
  const uint least = interval_of_least;
  uint bins[KEYS];
  uint ranks[KEYS];
  [[unroll]] for (uint i = 0; i < KEYS; ++i) {
    bins[i] = 4 * max(nodes[i] - p.intervals, least) + thread % 4;
    ranks[i] = add_to_slot(bins[i], uint(i * THREADS + thread < valid));
  }
  barrier();
  lay_out_bins(0);

  // 4. Note each piece's start in the low half of a word, and its length in the high half.
  const uint start = slot(4 * thread);
  const uint stop = thread + 1 < THREADS ? slot(4 * thread + 4) : valid;
  if (thread < p.intervals) store_word(pieces, group_index() * p.intervals + thread, (stop - start) << 16 | start);

  // 5. Group the keys in shared memory, and write them.
  uint places[KEYS];
  [[unroll]] for (uint i = 0; i < KEYS; ++i) places[i] = slot(bins[i]) + ranks[i];
  [[unroll]] for (uint i = 0; i < KEYS; ++i) {
    const uint at = i * THREADS + thread;
    if (at < valid) grouped[places[i]] = codes[i];
    if (at < valid && TAGGED != 0) grouped_origins[places[i]] = first + at;
  }
  barrier();
  [[unroll]] for (uint i = 0; i < KEYS; ++i) {
    const uint at = i * THREADS + thread;
    if (at < valid) store(dealt, first + at, grouped[at]);
    if (at < valid && TAGGED != 0) store_word(dealt_origins, first + at, grouped_origins[at]);
  }
}

// Differs: CUDA calls this from a kernel that fills the struct.
void main() { deal_tile(); }
