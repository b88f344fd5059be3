// The last launch of the sample sort. A workgroup gathers one interval's pieces from all the tiles, sorts them in
// shared memory, and writes the keys and their values. An interval that is too long for that is sorted a batch at a
// time, and each key then adds up its places in all the batches. Removes: two launches for each byte of a key. Remains:
// the wait for the longest interval.
// Types: u32 u64
#version 460
#include "sort/codes.glsl"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint ITEMS = 8;
layout(constant_id = 2) const uint TAGGED = 0;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer given, dealt, dealt_origins, pieces, sorted, given_values, sorted_values, counter;
  SmallSortParams planned;
};
HAS_LIVE_COUNT(SmallSortParams);
// Differs: in CUDA, the kernel does this as it fills its struct.
SmallSortParams p = with_live_count(counter, planned);

#include "sort/batch.glsl"

// Where each tile's piece starts within the interval, and what to add to that for its place among the dealt keys.
shared uint piece_starts[THREADS + 1];
shared uint piece_shifts[THREADS];

uint begin;  // of the interval among the sorted keys
uint size;
uint loaded;  // where the batch that the threads hold starts within it

void find_pieces() {
  const uint thread = thread_index();
  const uint piece = thread * p.tile < p.count ? load_word(pieces, thread * p.intervals + group_index()) : 0;
  const uint start = workgroup_exclusive_sum(piece >> 16);
  piece_starts[thread] = start;
  piece_shifts[thread] = thread * p.tile + piece % 65536 - start;
  if (thread == THREADS - 1) piece_starts[THREADS] = start + (piece >> 16);
  barrier();
  size = piece_starts[THREADS];
  begin = workgroup_sum(piece % 65536);
}

uint locate(uint at) {
  uint tile = 0;
  [[unroll]] for (uint step = THREADS / 2; step != 0; step /= 2) tile += piece_starts[tile + step] <= at ? step : 0;
  return at + piece_shifts[tile];
}

void load_batch(uint first) {
  if (first == loaded) return;
  loaded = first;
  held = min(size - first, ROOM);
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    if (slot_of(i) >= held) break;
    const uint at = locate(first + slot_of(i));
    codes[i] = load_early(dealt, at);
    origins[i] = TAGGED != 0 ? load_word_early(dealt_origins, at) : 0;
  }
}

// Each thread reads back only what it has written itself, so this needs no fence.
void store_batch() {
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    if (slot_of(i) >= held) break;
    const uint at = locate(loaded + slot_of(i));
    store(dealt, at, codes[i]);
    if (TAGGED != 0) store_word(dealt_origins, at, origins[i]);
  }
}

// Adds the keys of the `other` batch that come before each of the `own` batch.
void count_rivals(uint own, uint other) {
  load_batch(other);
  const uint rivals = held;
  barrier();
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    if (slot_of(i) < held) put(i, slot_of(i));
  }
  barrier();
  load_batch(own);
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    if (slot_of(i) >= held) break;
    places[i] += bisect(0, rivals, codes[i], TAGGED != 0 ? origins[i] : other < own ? ROOM : 0);
  }
}

void write_batch() {
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    if (slot_of(i) < held) store(sorted, places[i], decode(p, given, codes[i], origins[i]));
  }
  for (uint word = 0; word < TAGGED * p.value_words; ++word) {
    uint values[ITEMS];
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) values[i] =
        load_word(given_values, (slot_of(i) < held ? origins[i] : 0) * p.value_words + word);
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
      if (slot_of(i) < held) store_word(sorted_values, places[i] * p.value_words + word, values[i]);
    }
  }
}

void sort_interval() {
  if (group_index() >= p.intervals) return;

  // 1. Find the pieces, and sort each batch.
  find_pieces();
  loaded = size;
  [[dont_unroll]] for (uint first = 0; first < size; first += ROOM) {
    load_batch(first);
    sort_batch();
    if (size > ROOM) store_batch();
  }

  // 2. Place the keys of each batch among those of the others, and write them.
  [[dont_unroll]] for (uint own = 0; own < size; own += ROOM) {
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) places[i] = begin + slot_of(i);
    [[dont_unroll]] for (uint other = 0; other < size; other += ROOM) {
      if (other != own) count_rivals(own, other);
    }
    write_batch();
  }
}

void main() { sort_interval(); }
