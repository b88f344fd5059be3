// Turns set bits back into keys. A subgroup takes a chunk of words, and is launched twice: to count its bits, and
// after a scan of those counts, with WRITE, to store their keys.
// Removes: scattered stores, by gathering a row's keys in shared memory. Remains: lanes waiting for the fullest word.
// Types: u32 u64
#version 460
#include "common/pointers.glsl"
#include "common/subgroup.glsl"
#include "params/unique.h"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint WRITE = 0;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer given, state, bitmap, counts, values, total, counter;
  UniqueParams planned;
};
HAS_LIVE_COUNT(UniqueParams);
UniqueParams p = with_live_count(counter, planned);
// The bitmap has no more words than there are keys.
uint chunks = min(p.most_chunks, (p.count + CHUNK_ROWS * SUBGROUP_WIDTH - 1) / (CHUNK_ROWS * SUBGROUP_WIDTH));

// Room for the keys of a row of words that is at most a quarter full.
const uint ROOM = SUBGROUP_WIDTH * 8;
const uint BATCH = 4;

shared uint gathered[WRITE != 0 ? THREADS * 8 : 1];

// Lists the keys of a word's bits, which end at `end` in `gathered`.
void list_bits(uint own_word, uint end, uint base) {
  [[dont_unroll]] for (uint word = own_word; word != 0;) {
    const uint bit = findMSB(word);
    word ^= 1u << bit;
    --end;
    gathered[end] = base + bit;
  }
}

// All lanes store the subgroup's list.
void store_list(uint count, uint place, T high_bits) {
  subgroup_barrier();
  [[dont_unroll]] for (uint first = lane_index(); first < count; first += BATCH * SUBGROUP_WIDTH) {
    const Pointer target = advance(values, place + first);
    uint keys[BATCH];
    [[unroll]] for (uint b = 0; b < BATCH; ++b) keys[b] =
        gathered[subgroup_index() * ROOM + first + b * SUBGROUP_WIDTH];
    [[unroll]] for (uint b = 0; b < BATCH; ++b) {
      if (b * SUBGROUP_WIDTH < count - first) store(target, b * SUBGROUP_WIDTH, high_bits | T(keys[b]));
    }
  }
  subgroup_barrier();
}

// The lanes take a bit each. Each lane's own keys start at its `base`, and end at `end`.
void store_dense_row(uint word, uint end, uint base, T high_bits) {
  [[dont_unroll]] for (uint bit = lane_index(); bit < 32 * SUBGROUP_WIDTH; bit += SUBGROUP_WIDTH) {
    const uint from_here = subgroupShuffle(word, bit / 32) >> (bit % 32);
    const uint at = subgroupShuffle(end, bit / 32) - bitCount(from_here);
    if (from_here % 2 != 0) store(values, at, high_bits | T(base - lane_index() * 32 + bit));
  }
}

// Stores the keys of two rows of words from `place` on, and returns their number. Sparse rows are listed first, both at
// once if they fit.
uint write_rows(uint even, uint odd, uint base, uint place, T high_bits) {
  const uint ends = subgroup_inclusive_sum(uint(bitCount(even) + (bitCount(odd) << 16)));
  const uint sizes = subgroupShuffle(ends, SUBGROUP_WIDTH - 1);
  const uint even_count = sizes % 65536;
  const uint count = even_count + (sizes >> 16);
  const uint even_end = ends % 65536;
  const uint odd_end = even_count + (ends >> 16);
  const bool sparse = max(even_count, sizes >> 16) <= ROOM;
  const bool together = count <= ROOM;
  const uint room = subgroup_index() * ROOM;
  list_bits(sparse ? even : 0, room + even_end, base);
  list_bits(together ? odd : 0, room + odd_end, base + 32 * SUBGROUP_WIDTH);
  store_list(together ? count : sparse ? even_count : 0, place, high_bits);
  // Differs: at lavapipe's narrow widths, all subgroups must pass equally many barriers.
  if (!together || SUBGROUP_WIDTH < 32) {
    list_bits(sparse && !together ? odd : 0, room + (ends >> 16), base + 32 * SUBGROUP_WIDTH);
    store_list(sparse && !together ? sizes >> 16 : 0, place + even_count, high_bits);
  }
  if (!sparse) {
    store_dense_row(even, place + even_end, base, high_bits);
    store_dense_row(odd, place + odd_end, base + 32 * SUBGROUP_WIDTH, high_bits);
  }
  return count;
}

void read_chunk(uint chunk, uint span) {
  const uint first = chunk * CHUNK_ROWS * SUBGROUP_WIDTH + lane_index();
  if (WRITE != 0 && first == 0) store_word(total, 0, load_word(counts, chunks - 1));
  if (first >= 1u << (span - 5)) {
    if (WRITE == 0 && lane_index() == 0) store_word(counts, chunk, 0);
    return;
  }

  // 1. The first launch only counts.
  if (WRITE == 0) {
    uint count = 0;
    [[unroll]] for (uint r = 0; r < CHUNK_ROWS; ++r) {
      count += bitCount(load_word(advance_words(bitmap, first), r * SUBGROUP_WIDTH));
    }
    count = subgroup_sum(count);
    if (lane_index() == 0) store_word(counts, chunk, count);
    return;
  }

  // 2. The second writes two rows while it loads the next two. Unrolling further is slower in Vulkan.
  const uint mask = ~0u >> (32 - span);
  const T common_bits = load(given, 0) & ~T(mask);  // above the span, every key has the same bits
  uint place = chunk != 0 ? load_word(counts, chunk - 1) : 0;
  uint next_even = load_word_early(bitmap, first);
  uint next_odd = load_word_early(bitmap, first + SUBGROUP_WIDTH);
  [[dont_unroll]] for (uint r = 0; r < CHUNK_ROWS; r += 2) {
    const uint even = next_even, odd = next_odd;
    next_even = load_word_early(bitmap, first + min(r + 2, CHUNK_ROWS - 2) * SUBGROUP_WIDTH);
    next_odd = load_word_early(bitmap, first + min(r + 2, CHUNK_ROWS - 2) * SUBGROUP_WIDTH + SUBGROUP_WIDTH);
    const uint base = (((first + r * SUBGROUP_WIDTH) * 32) ^ p.flip) & mask;
    place += write_rows(even, odd, uint(common_bits) | base, place, common_bits & ~T(~0u));
  }
}

void main() {
  const uint span = load_word(state, STATE_SPAN);
  if (span == 0) return;
  // `mark_lists` has counted the chunks within the span, if it ran.
  const uint counted = WRITE == 0 && load_word(state, STATE_PASSES) == ALREADY_MARKED
                           ? (1u << (span - 5)) / (CHUNK_ROWS * SUBGROUP_WIDTH)
                           : 0;
  const uint own = counted + group_index() * (THREADS / SUBGROUP_WIDTH) + subgroup_index();
  for (uint chunk = own; chunk < chunks; chunk += group_count() * (THREADS / SUBGROUP_WIDTH)) {
    read_chunk(chunk, span);
    if (WRITE != 0 && !is_counted(counter)) return;
  }
}
