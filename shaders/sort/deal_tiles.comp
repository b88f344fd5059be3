// The second launch of the sample sort. Evenly spaced keys of the sorted sample are splitters, and the keys between two
// of them are an interval. A workgroup groups a tile by interval, in its own place, and notes where each piece lies.
// Removes: counts over the whole array, and the launches that they take. Remains: a bisection for each key.
// Types: u32 u64
#version 460
#include "sort/codes.glsl"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint ITEMS = 8;
layout(constant_id = 2) const uint TAGGED = 0;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer given, drawn, drawn_origins, dealt, dealt_origins, pieces, counter;
  SmallSortParams planned;
};
HAS_LIVE_COUNT(SmallSortParams);
SmallSortParams p = with_live_count(counter, planned);

#include "sort/tallies.glsl"

// A binary tree in which node k has the children 2k and 2k + 1, so that the nodes of a level lie in different banks.
shared T splitters[THREADS];
shared uint splitter_origins[THREADS];
shared T staged[THREADS * ITEMS];
shared uint staged_origins[TAGGED * THREADS * ITEMS + 1];

uint interval_of(T code, uint origin) {
  uint node = 1;
  [[unroll]] for (uint level = 2; level <= THREADS; level *= 2) {
    if (level > p.intervals) break;
    const T splitter = splitters[node];
    node = 2 * node + uint(splitter < code || (splitter == code && splitter_origins[node] < origin));
  }
  return node - p.intervals;
}

void main() {
  const uint thread = thread_index();
  const uint first = group_index() * p.tile;
  const uint valid = valid_in_tile(p.count, first, p.tile);
  if (valid == 0) return;

  // 1. Load the tile and the splitters.
  T codes[ITEMS];
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) codes[i] =
      load_early(given, first + min(i * THREADS + thread, valid - 1));
  const uint node = max(thread % p.intervals, 1u);
  const uint draw = ((2 * node + 1) * p.draws >> (findMSB(node) + 1)) - p.draws;
  const uint origin = load_word(drawn_origins, draw);
  splitters[thread] = encode(p, load(drawn, draw), origin);
  splitter_origins[thread] = origin;
  clear_tallies();
  barrier();

  // 2. Count the keys of each interval. It has four tallies, since atomics on one queue up if the keys are in order.
  uint tickets[ITEMS];
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    if (i * THREADS + thread >= valid) break;
    const uint at = first + i * THREADS + thread;
    codes[i] = encode(p, codes[i], at);
    tickets[i] = take_ticket(4 * interval_of(codes[i], at) + thread % 4);
  }
  barrier();
  sum_tallies();
  barrier();

  // 3. Note each piece's start in the low half of a word, and its length in the high half.
  const uint start = tally(4 * thread);
  const uint length = tally(4 * thread + 4) - start;
  if (thread < p.intervals) store_word(pieces, group_index() * p.intervals + thread, length << 16 | start);

  // 4. Group the keys in shared memory, and write them.
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    if (i * THREADS + thread >= valid) break;
    const uint place = place_of(tickets[i]);
    staged[place] = codes[i];
    if (TAGGED != 0) staged_origins[place] = first + i * THREADS + thread;
  }
  barrier();
  for (uint slot = thread; slot < valid; slot += THREADS) {
    store(dealt, first + slot, staged[slot]);
    if (TAGGED != 0) store_word(dealt_origins, first + slot, staged_origins[slot]);
  }
}
