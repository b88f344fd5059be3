// Float scatter, after the sort: sums each run of equal keys within a tile. The run that reaches the end of a tile may
// go on in the next, so it is carried to another launch, over one pair for each tile, until one tile is left.
// Removes: atomics, so the sums are pairwise and the same on every run. Remains: the sort.
// Types: f32 f64
#version 460
#include "common/pointers.glsl"
#include "params/indexed.h"

layout(local_size_x = INDEXED_THREADS) in;
layout(push_constant) uniform Arguments {
  Pointer keys, values, result, carried_keys, carried_values, counter;
  uint level;
  IndexedParams p;
};

shared uint tile_keys[INDEXED_THREADS];
shared T sums[INDEXED_THREADS];

void sum_tile(uint tile, uint count) {
  const uint thread = gl_LocalInvocationID.x;
  const uint i = tile * INDEXED_THREADS + thread;
  const bool valid = i < count;

  // 1. Load a tile.
  const uint key = valid ? load_word(keys, i) : ~0u;
  precise T sum = valid ? load(values, i) : T(0);
  tile_keys[thread] = key;

  // 2. Scan within runs. The keys are sorted, so all between two equal ones are equal too.
  for (uint stride = 1; stride < INDEXED_THREADS; stride *= 2) {
    sums[thread] = sum;
    barrier();
    if (thread >= stride && tile_keys[thread - stride] == key) sum += sums[thread - stride];
    barrier();
  }

  // 3. The last of each run carries its sum on, or adds it to the result: in one launch, only one does so for a key.
  if (!valid) return;
  const bool ends_tile = thread == INDEXED_THREADS - 1 || i == count - 1;
  if (ends_tile && count > INDEXED_THREADS) {
    store_word(carried_keys, tile, key);
    store(carried_values, tile, sum);
  } else if ((ends_tile || tile_keys[thread + 1] != key) && key < p.limit) {
    sum += load_early(result, key);
    store(result, key, sum);
  }
}

void main() {
  // `p.count` is that of the first launch, whose level is 0. Nothing is carried on from a single tile.
  uint count = uint(live_count(counter, p.count));
  for (uint below = 0; below < level; ++below) count = count > INDEXED_THREADS ? (count - 1) / INDEXED_THREADS + 1 : 0;
  for (uint tile = group_index(); tile * INDEXED_THREADS < count; tile += group_count()) {
    sum_tile(tile, count);
    barrier();
  }
}
