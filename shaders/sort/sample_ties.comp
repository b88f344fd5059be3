// Comes before the passes. Keys tie if they are equal but for their low digits, and `break_ties` puts short ties in
// order sooner than passes over those digits would. Its work is the number of pairs that tie, so this estimates that
// number for every cut: each workgroup draws keys at random, and counts those that meet their like in a hash table.
// Removes: passes over digits that decide almost nothing. Remains: the latency of this launch, on any keys.
// Types: u32 u64
#version 460
#include "common/subgroup.glsl"
#include "sort/passes.glsl"

layout(constant_id = 0) const uint THREADS = 256;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer given, state, counter;
  SampleParams planned;
};
HAS_LIVE_COUNT(SampleParams);
SampleParams p = with_live_count(counter, planned);

const uint ITEMS = MOST_DRAWS / THREADS;

shared uint table[SAMPLE_SLOTS];

void main() {
  const uint thread = thread_index();
  if (group_index() >= p.groups) return;
  // The pairs of draws go as the number of keys.
  const uint draws = is_counted(counter) ? uint(float(p.draws) * sqrt(float(p.count) / float(planned.count))) : p.draws;

  // 1. Draw keys. A key that is drawn twice ties with itself, as it does in `break_ties`.
  T keys[ITEMS];
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    const uint draw = group_index() * MOST_DRAWS + min(i * THREADS + thread, draws);
    keys[i] = load_early(given, random_index(p.seed + draw, p.count));
  }
  for (uint slot = thread; slot < SAMPLE_SLOTS; slot += THREADS) table[slot] = 0;
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) keys[i] = sort_order(p.floats != 0, keys[i]);

  // 2. For each cut, leave a tag of the digits above it in the table, and see whether the same tag lay there.
  [[dont_unroll]] for (uint cut = 1; cut <= SIZEOF_T - LEAST_KEPT; ++cut) {
    barrier();
    uint ties = 0;
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
      const uint64_t hash = stir(uint64_t(keys[i] >> (8 * cut)) + p.seed * cut);
      const uint tag = uint(hash >> 32);
      if (i * THREADS + thread < draws) ties += uint(atomicExchange(table[uint(hash) % SAMPLE_SLOTS], tag) == tag);
    }
    ties = subgroup_sum(ties);
    if (lane_index() == 0 && ties != 0) atomicAdd(Words(state).at[STATE_TIES + cut], ties);
  }
}
