// Keeps the sorted keys that differ from the one before. A subgroup takes a chunk, and is launched twice: to count
// its heads, and with WRITE to store them. A scan of the counts comes between, unless they are few enough to sum.
// A workgroup that is ALONE has all the chunks, and needs only the second launch.
// Removes: an array of flags and its scan, by ballots. Remains: two reads of the keys.
// Types: u32 u64
#version 460
#include "sort/passes.glsl"
#include "params/unique.h"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint WRITE = 0;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer sorted, state, counts, values, total, counter;
  UniqueParams planned;
};
HAS_LIVE_COUNT(UniqueParams);
UniqueParams p = with_live_count(counter, planned);
// Of the keys, or of the bitmap if only that has any. It has no more words than there are keys.
uint chunks = min(p.most_chunks, (p.count + CHUNK_ROWS * SUBGROUP_WIDTH - 1) / (CHUNK_ROWS * SUBGROUP_WIDTH));

#include "common/collectives.glsl"

const uint SUBGROUPS = THREADS / SUBGROUP_WIDTH;

void sweep(uint first_chunk) {
  const uint chunk = first_chunk + subgroup_index();
  const uint first = chunk * CHUNK_ROWS * SUBGROUP_WIDTH;

  // 1. Load the chunk and the key before it. Past the end, the last key repeats, and so is no head.
  T keys[CHUNK_ROWS];
  [[unroll]] for (uint r = 0; r < CHUNK_ROWS; ++r) {
    keys[r] = load(sorted, min(first + r * SUBGROUP_WIDTH + lane_index(), p.count - 1));
  }
  // lavapipe may load where no lane is active, as with no keys, so this index and the next are safe even then.
  T previous_row = sort_order(p.floats != 0, load(sorted, max(min(first, p.count), 1u) - 1));

  // 2. Find the chunk's place: look it up, or sum the counts before it, the earlier workgroups' all together.
  uint place = WRITE != 0 && p.scanned != 0 && chunk != 0 ? load_word(counts, max(min(chunk, chunks), 1u) - 1) : 0;
  if (WRITE != 0 && WRITE != ALONE && p.scanned == 0) {
    uint part = 0;
    for (uint batch = 0; batch < first_chunk; batch += CHUNK_ROWS * THREADS) {
      [[unroll]] for (uint r = 0; r < CHUNK_ROWS; ++r) {
        const uint earlier = batch + r * THREADS + thread_index();
        const uint count = load_word(counts, min(earlier, first_chunk));
        part += earlier < first_chunk ? count : 0;
      }
    }
    place = workgroup_sum(part);
    [[unroll]] for (uint s = 0; s < SUBGROUPS; ++s) {
      const uint count = load_word(counts, min(first_chunk + s, chunks - 1));
      place += s < subgroup_index() ? count : 0;
    }
  }
  if (WRITE == ALONE) {
    uint own = uint(first + lane_index() == 0);
    [[unroll]] for (uint r = 0; r < CHUNK_ROWS; ++r) {
      const T before = load(sorted, max(min(first + r * SUBGROUP_WIDTH + lane_index(), p.count), 1u) - 1);
      own += uint(sort_order(p.floats != 0, keys[r]) != sort_order(p.floats != 0, before));
    }
    place = sum_of_subgroups(subgroup_sum(own), subgroup_index());
  }

  // 3. Compare each key with the lane before; the first lane looks at the last lane of the row before.
  [[unroll]] for (uint r = 0; r < CHUNK_ROWS; ++r) {
    const T key = sort_order(p.floats != 0, keys[r]);
    const T offered = lane_index() == SUBGROUP_WIDTH - 1 ? previous_row : key;
    const T before = subgroupShuffle(offered, (lane_index() + SUBGROUP_WIDTH - 1) % SUBGROUP_WIDTH);
    const bool is_head = key != before || first + r + lane_index() == 0;
    const LaneMask heads = subgroupBallot(is_head);
    const uint own_place = place + count_lower_lanes(heads);
    if (WRITE != 0 && is_head) store(values, own_place, keys[r]);
    place += count_lanes(heads);
    previous_row = key;
  }

  // 4. Report the count.
  if (WRITE == 0 && lane_index() == 0 && chunk < chunks) store_word(counts, chunk, place);
  if (WRITE != 0 && lane_index() == 0 && chunk == chunks - 1) store_word(total, 0, place);
}

void main() {
  if (WRITE != 0 && p.count == 0 && group_index() == 0 && thread_index() == 0) store_word(total, 0, 0);
  if (p.has_bitmap != 0 && load_word(state, STATE_SPAN) != 0) return;
  // The second launch goes backwards, and so starts with the keys that are still in L2.
  const uint tiles = (chunks + SUBGROUPS - 1) / SUBGROUPS;
  for (uint tile = group_index(); tile < tiles; tile += group_count()) {
    sweep((WRITE != 0 ? tiles - 1 - tile : tile) * SUBGROUPS);
    if (!is_counted(counter)) return;
    if (WRITE != 0 && p.scanned == 0) barrier();
  }
}
