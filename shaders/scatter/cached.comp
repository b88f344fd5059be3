// Integer scatter through a small cache of sums in shared memory. A slot belongs to the first index that asks for it,
// which a frequent index is likely to be; the others go to global memory. With COUNTING, every value is 1 and indices
// out of range are left out: a histogram with too many bins to privatise. With MAY_GROUP, a radix pass may have
// left the indices and their values in a better order.
// Removes: the queue at a repeated index. Remains: a global atomic for each rare one.
// Types: u32 u64
#version 460
#include "common/indices.glsl"
#include "params/sort.h"

layout(constant_id = 1) const uint COUNTING = 0;
layout(constant_id = 2) const uint MAY_GROUP = 0;
layout(local_size_x = SCATTER_THREADS) in;
layout(push_constant) uniform Arguments {
  Pointer given_values, given_indices, grouped_values, grouped_indices, state, result, refused, counter;
  uint striders;
  IndexedParams planned;
};
HAS_LIVE_COUNT(IndexedParams);

const uint FREE = ~0u;
shared uint owners[SCATTER_SLOTS];
shared uint lows[SCATTER_SLOTS];  // 64-bit atomics in shared memory are optional, so a sum is two words
shared uint highs[SCATTER_SLOTS];

void deposit(uint index, T x) {
  const uint slot = (index ^ index >> SCATTER_SLOT_BITS ^ index >> 2 * SCATTER_SLOT_BITS) % SCATTER_SLOTS;
  // Differs: a read that may race with an atomic must be one itself.
  uint owner = atomicLoad(owners[slot], gl_ScopeWorkgroup, gl_StorageSemanticsNone, gl_SemanticsRelaxed);
  if (owner == FREE) owner = atomicCompSwap(owners[slot], FREE, index);
  if (owner != FREE && owner != index) {
    atomicAdd(Elements(advance(result, index)).at[0], x);
    return;
  }
  const uint before = atomicAdd(lows[slot], uint(x));
  if (SIZEOF_T == 8) atomicAdd(highs[slot], uint((uint64_t(x) + before) >> 32));
}

void main() {
  const IndexedParams p = with_live_count(counter, planned);
  const uint TILE = SCATTER_THREADS * SCATTER_ITEMS;
  const uint thread = gl_LocalInvocationID.x;

  const bool grouped = MAY_GROUP != 0 && load_word(state, STATE_PASSES) != 0;
  const Pointer values = grouped ? grouped_values : given_values;
  const Pointer indices = grouped ? grouped_indices : given_indices;

  // Grouped indices must be taken in order, or L2 would not hold the part of the result that is in use. So a workgroup
  // then takes a few tiles in a row. Otherwise fewer workgroups stride over them all, and keep their caches for longer.
  const uint64_t begin = uint64_t(group_index()) * (grouped ? SCATTER_RUN * TILE : TILE);
  const uint64_t stride = uint64_t(grouped ? 1 : striders) * TILE;
  const uint64_t leap = grouped ? uint64_t(group_count() - 1) * SCATTER_RUN * TILE : 0;  // to its next run
  if (begin >= p.count || (!grouped && group_index() >= striders)) return;

  // 1. Empty the cache.
  for (uint slot = thread; slot < SCATTER_SLOTS; slot += SCATTER_THREADS) {
    owners[slot] = FREE;
    lows[slot] = 0;
    highs[slot] = 0;
  }
  barrier();

  // 2. Deposit tile after tile, starting every load before using any.
  bool stray = false;
  for (uint64_t first = begin; first < p.count;
       first += stride + ((first + TILE) % (SCATTER_RUN * TILE) == 0 ? leap : 0)) {
    uint64_t picks[SCATTER_ITEMS];
    T x[SCATTER_ITEMS];
    [[unroll]] for (uint item = 0; item < SCATTER_ITEMS; ++item) {
      const uint64_t i = min(first + item * SCATTER_THREADS + thread, p.count - 1);
      picks[item] = load_index(indices, i);
      x[item] = COUNTING != 0 ? T(1) : load(advance(values, i), 0);
    }
    [[unroll]] for (uint item = 0; item < SCATTER_ITEMS; ++item) {
      stray = stray || picks[item] >= p.limit;
      const bool valid = first + item * SCATTER_THREADS + thread < p.count;
      if (valid && picks[item] < p.limit) deposit(uint(picks[item]), x[item]);
    }
  }
  if (COUNTING == 0 && stray) atomicOr(Words(refused).at[0], 1);
  barrier();

  // 3. Publish the cached sums.
  for (uint slot = thread; slot < SCATTER_SLOTS; slot += SCATTER_THREADS) {
    if (owners[slot] != FREE) atomicAdd(Elements(advance(result, owners[slot])).at[0], T(join(lows[slot], highs[slot])));
  }
}
