// Sorts a few thousand keys in one launch: a key's place is the number of keys that come before it.
// Removes: a dozen launches, which cost more than all the comparisons. Remains: the latency of one.
// Types: u32 u64
#version 460
#include "common/subgroup.glsl"
#include "sort/passes.glsl"

layout(constant_id = 0) const uint THREADS = 256;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer given, sorted, given_values, sorted_values, counter;
  RankParams planned;
};
HAS_LIVE_COUNT(RankParams);
RankParams p = with_live_count(counter, planned);

const uint BATCH = 4;

shared uint ranks[RANK_KEYS];

T order_of(T key) { return (sort_order(p.floats != 0, key) ^ T(p.flip)) & T(p.kept); }

void main() {
  const uint thread = thread_index();
  const uint first = group_index() * RANK_KEYS;
  if (first >= p.count) return;

  // 1. Every thread holds all of the workgroup's own keys.
  T own[RANK_KEYS];
  uint counts[RANK_KEYS];
  [[unroll]] for (uint k = 0; k < RANK_KEYS; ++k) {
    own[k] = order_of(load(given, min(first + k, p.count - 1)));
    counts[k] = 0;
  }
  const T mine = order_of(load(given, min(first + thread, p.count - 1)));
  if (thread < RANK_KEYS) ranks[thread] = 0;
  barrier();

  // 2. Compare them with a share of all the keys. Past the end come the greatest keys, which precede nothing.
  // Keys before the workgroup's own win ties, so they count as one less. The least would wrap, and is counted apart.
  uint least = 0;
  for (uint start = thread; start < p.count; start += BATCH * THREADS) {
    T others[BATCH];
    [[unroll]] for (uint b = 0; b < BATCH; ++b) others[b] = load(given, min(start + b * THREADS, p.count - 1));
    [[unroll]] for (uint b = 0; b < BATCH; ++b) {
      const uint index = start + b * THREADS;
      const T other = index < p.count ? order_of(others[b]) : ~T(0);
      least += uint(index < first && other == 0);
      const T rival = other - T(index < first);
      [[unroll]] for (uint k = 0; k < RANK_KEYS; ++k) counts[k] += uint(rival < own[k]);
    }
  }

  // 3. Sum the shares, with the ties among the own keys, and move each key and its value.
  [[unroll]] for (uint k = 0; k < RANK_KEYS; ++k) {
    const uint count = subgroup_sum(counts[k] + least + uint(thread < k && own[k] == mine));
    if (lane_index() == 0) atomicAdd(ranks[k], count);
  }
  barrier();
  if (thread >= RANK_KEYS || first + thread >= p.count) return;
  store(sorted, ranks[thread], load(given, first + thread));
  for (uint word = 0; word < p.value_words; ++word) {
    const uint value = load_word(given_values, (first + thread) * p.value_words + word);
    store_word(sorted_values, ranks[thread] * p.value_words + word, value);
  }
}
