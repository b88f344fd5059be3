// Follows `split_lists`, if that succeeded. A workgroup marks all the keys of one bucket in shared memory, and writes
// that part of the bitmap whole. It also calls off the launches that would have done so the other way.
// Removes: clearing the bitmap, global atomics, and reading it to count its bits. Remains: memory bandwidth.
// Types: u32
#version 460
#include "common/pointers.glsl"
#include "common/subgroup.glsl"
#include "params/unique.h"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint BATCH = 3;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer lists, sizes, state, bitmap, counts;
  uint room;
};

const uint BUCKET_WORDS = (1u << BUCKET_BITS) / 32;
const uint CHUNK = CHUNK_ROWS * SUBGROUP_WIDTH;

shared Vector marks[BUCKET_WORDS / 4];

void main() {
  const uint thread = thread_index();
  if (load_word_early(state, STATE_LISTED) != FOR_BITMAP) return;
  const uint spare_bits = 32 - load_word_early(state, STATE_SPAN);
  if (group_index() == 0 && thread == 0) store_word(state, STATE_PASSES, ALREADY_MARKED);
  for (uint v = thread; v < BUCKET_WORDS / 4; v += THREADS) marks[v] = splat(0);

  [[dont_unroll]] for (uint bucket = group_index(); bucket < 65536u >> spare_bits; bucket += group_count()) {
    // 1. Mark the keys of the bucket's lists, which are several if the keys have fewer than 32 varying bits.
    barrier();
    const uint first_list = bucket % RADIX * RADIX + (bucket / RADIX << spare_bits);
    [[dont_unroll]] for (uint list = first_list; list < first_list + (1u << spare_bits); ++list) {
      const uint size = load_word(sizes, list);
      [[dont_unroll]] for (uint first = 8 * thread; first < size; first += 8 * BATCH * THREADS) {
        Vector eights[BATCH];
        [[unroll]] for (uint b = 0; b < BATCH; ++b) {
          eights[b] = load_vector_early(lists, list * (room / 2) + min(first + 8 * b * THREADS, size - 1) / 8 * 4);
        }
        [[unroll]] for (uint b = 0; b < BATCH; ++b) {
          if (first + 8 * b * THREADS >= size) break;
          [[unroll]] for (uint e = 0; e < 8; ++e) {
            const uint key = (eights[b][e / 2] >> e % 2 * 16) % 65536;
            atomicOr(marks[key / 128][key / 32 % 4], uint(first + 8 * b * THREADS + e < size) << key % 32);
          }
        }
      }
    }
    barrier();

    // 2. A subgroup writes a chunk of the marks, counts them, and clears them for the next bucket.
    [[dont_unroll]] for (uint first = subgroup_index() * CHUNK; first < BUCKET_WORDS; first += CHUNK_ROWS * THREADS) {
      uint count = 0;
      [[unroll]] for (uint r = 0; r < CHUNK_ROWS; r += 4) {
        const uint at = first + r * SUBGROUP_WIDTH + 4 * lane_index();
        const Vector four = marks[at / 4];
        marks[at / 4] = splat(0);
        store_vector(bitmap, bucket * BUCKET_WORDS + at, four);
        [[unroll]] for (uint e = 0; e < 4; ++e) count += bitCount(four[e]);
      }
      count = subgroup_sum(count);
      if (lane_index() == 0) store_word(counts, (bucket * BUCKET_WORDS + first) / CHUNK, count);
    }
  }
}
