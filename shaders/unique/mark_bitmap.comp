// Sets a bit for each key. A workgroup takes a run of keys that are sorted by bucket, so a tile's bits fall in a
// window that fits in shared memory.
// Removes: the radix passes over the bits within a bucket, and scattered global atomics. Remains: memory bandwidth.
// Types: u32 u64
#version 460
#include "common/pointers.glsl"
#include "params/unique.h"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint ITEMS = 16;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer given, sorted, state, bitmap, counter;
  UniqueParams planned;
};
HAS_LIVE_COUNT(UniqueParams);
UniqueParams p = with_live_count(counter, planned);

const uint TILE = THREADS * ITEMS;
const uint BUCKET_WORDS = (1u << BUCKET_BITS) / 32;

shared uint window[WINDOW_BUCKETS * BUCKET_WORDS];

// The window holds buckets `base`, `base` + 2^`log_stride`, and so on.
uint base = 0;
uint log_stride;

// Merges the window into the bitmap, which other workgroups share, and empties it.
void flush() {
  barrier();
  [[unroll]] for (uint i = 0; i < WINDOW_BUCKETS * BUCKET_WORDS / THREADS; ++i) {
    const uint at = i * THREADS + gl_LocalInvocationID.x;
    const uint word = window[at];
    const uint bucket = base + ((i * THREADS / BUCKET_WORDS) << log_stride);
    if (word != 0) atomicOr(Words(bitmap).at[bucket * BUCKET_WORDS + at % BUCKET_WORDS], word);
    window[at] = 0;
  }
  barrier();
}

void main() {
  const uint thread = gl_LocalInvocationID.x;
  const uint run = ((p.count + TILE - 1) / TILE + group_count() - 1) / group_count() * TILE;
  const uint first = group_index() * run;
  const uint span = load_word(state, STATE_SPAN);
  const uint passes = load_word(state, STATE_PASSES);
  if (first >= p.count || span == 0 || passes == ALREADY_MARKED) return;
  const Pointer source = passes != 0 ? sorted : given;
  const uint mask = ~0u >> (32 - span);
  const uint last = min(first + run, p.count) - 1;
  // Keys that were sorted by the lower digit of their bucket alone come mixed from buckets that lie far apart.
  log_stride = passes == 1u << (BUCKET_BITS / 8) ? 8 : 0;
  const uint base_mask = passes == 0 ? 0 : log_stride != 0 ? RADIX - 1 : ~0u;
  for (uint i = thread; i < WINDOW_BUCKETS * BUCKET_WORDS; i += THREADS) window[i] = 0;
  barrier();

  // 1. Load a tile ahead of the one being marked. Past the end, the last key repeats.
  uint next[ITEMS];
  uint next_lowest = uint(load(source, first));
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) next[i] = uint(load(source, min(first + i * THREADS + thread, last)));
  [[dont_unroll]] for (uint at = first; at <= last; at += TILE) {
    const uint wanted = (((next_lowest ^ p.flip) & mask) >> BUCKET_BITS) & base_mask;
    uint bits[ITEMS];
    next_lowest = uint(load(source, min(at + TILE, last)));
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
      bits[i] = (next[i] ^ p.flip) & mask;
      next[i] = uint(load_early(source, min(at + TILE + i * THREADS + thread, last)));
    }

    // 2. Move the window to the tile's first key.
    if (wanted != base && at != first) flush();
    base = wanted;

    // 3. Mark. A key outside the window goes straight to the bitmap. Atomics on one word queue up, so a
    // thread does not mark one key twice in a row.
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
      if (i != 0 && bits[i] == bits[max(i, 1u) - 1]) continue;
      const uint gap = (bits[i] >> BUCKET_BITS) - base;
      if ((gap & ~((WINDOW_BUCKETS - 1) << log_stride)) == 0) {
        atomicOr(window[(gap >> log_stride) * BUCKET_WORDS + bits[i] / 32 % BUCKET_WORDS], 1u << (bits[i] % 32));
      } else {
        atomicOr(Words(bitmap).at[bits[i] / 32], 1u << (bits[i] % 32));
      }
    }
  }
  flush();
}
