// Sorts a few thousand keys in one launch: a key's place is the number of keys that come before it.
// DRAWN, it sorts a random sample of a larger array instead, and the values are the keys' origins.
// Removes: a dozen launches, which cost more than all the comparisons. Remains: the latency of one.
// Types: u32 u64
#version 460
#include "common/subgroup.glsl"
#include "sort/passes.glsl"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint DRAWN = 0;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer given, sorted, given_values, sorted_values, counter;
  SmallSortParams planned;
};
HAS_LIVE_COUNT(SmallSortParams);
SmallSortParams p = with_live_count(counter, planned);

const uint BATCH = 4;
const uint STAGE = THREADS * VECTOR_SIZE;

shared Vector rivals[THREADS];
shared uint ranks[THREADS + 1];  // the last is common to all

T order_of(T key) { return (sort_order(p.floats != 0, key) ^ T(p.flip)) & T(p.kept); }

// Each draw comes from its own equal share of the array, so their origins ascend too.
uint origin_of(uint index) {
  if (DRAWN == 0) return min(index, p.count - 1);
  const uint product = (index + p.seed) * uint(GOLDEN_RATIO);
  const uint chance = (product ^ product >> 15) * uint(GOLDEN_RATIO);
  const uint share = ~0u / p.draws;
  return high_product(min(index, p.draws - 1) * share + high_product(chance, share), p.count);
}

void main() {
  const uint thread = thread_index();
  const uint count = DRAWN != 0 ? p.draws : p.count;
  const uint ranked = is_counted(counter) ? min(count / group_count() + 1, p.ranked) : p.ranked;
  const uint first = group_index() * ranked;
  if (first >= count || p.count == 0) return;

  // 1. A thread has one of the workgroup's own keys, and a share of all the keys to compare it with.
  const uint own = thread % ranked;
  const uint shares = THREADS / ranked;
  const uint share = thread / ranked < shares ? thread / ranked : THREADS;
  const uint origin = origin_of(first + own);
  const T key = load_early(given, origin);
  T neighbour = load_early(given, origin_of(first + min(share, own)));
  Vector ahead;
  [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) ahead[e] = load_early(given, origin_of(thread * VECTOR_SIZE + e));
  ranks[thread] = 0;
  if (thread == 0) ranks[THREADS] = 0;

  uint rank = 0;
  uint least = 0;
  for (uint start = 0; start < count; start += STAGE) {
    // 2. Stage some of them. Past the end come the greatest keys, which precede nothing.
    // Keys before the workgroup's own win ties, so they count as one less. The least would wrap, and is counted apart.
    Vector staged;
    [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) {
      const uint index = start + thread * VECTOR_SIZE + e;
      const T other = index < count ? order_of(ahead[e]) : ~T(0);
      least += uint(index < first && other == 0);
      staged[e] = other - T(index < first);
      if (start + STAGE < count) ahead[e] = load_early(given, origin_of(index + STAGE));
    }
    rivals[thread] = staged;
    barrier();

    // 3. Compare.
    const T order = order_of(key);
    const uint vectors = (min(count - start, STAGE) + VECTOR_SIZE - 1) / VECTOR_SIZE;
    [[dont_unroll]] for (uint v = share * BATCH; v < vectors; v += shares * BATCH) {
      [[unroll]] for (uint b = 0; b < BATCH; ++b) {
        const Vector some = rivals[v + b];
        [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) rank += uint(some[e] < order);
      }
    }
    barrier();
  }

  // 4. Sum the shares, with the ties among the own keys, and move each key and its value.
  for (uint other = share; other < own; other += shares) {
    rank += uint(order_of(neighbour) == order_of(key));
    if (other + shares < own) neighbour = load_early(given, origin_of(first + other + shares));
  }
  atomicAdd(ranks[own], rank);
  least = subgroup_sum(least);
  if (lane_index() == 0) atomicAdd(ranks[THREADS], least);
  barrier();
  if (thread >= ranked || first + thread >= count) return;
  const uint place = ranks[thread] + ranks[THREADS];
  store(sorted, place, key);
  if (DRAWN != 0) store_word(sorted_values, place, origin);
  for (uint word = 0; DRAWN == 0 && word < p.value_words; ++word) {
    store_word(sorted_values, place * p.value_words + word, load_word(given_values, origin * p.value_words + word));
  }
}
