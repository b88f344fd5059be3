// Keeps the sorted keys that differ from the one before. A subgroup takes a chunk, and is launched twice: to count
// its heads, and with WRITE to store them. A scan of the counts comes between, unless they are few enough to sum.
// Removes: an array of flags and its scan, by ballots. Remains: two reads of the keys.
// Types: u32 u64
#version 460
#include "common/subgroup.glsl"
#include "params/unique.h"
#include "sort/passes.glsl"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint WRITE = 0;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments { Pointer sorted, state, counts, values, total; UniqueParams p; };

void main() {
  const uint chunk = group_index() * (THREADS / SUBGROUP_WIDTH) + subgroup_index();
  if (chunk >= p.chunks || (p.has_bitmap != 0 && load_word(state, STATE_SPAN) != 0)) return;
  const uint first = chunk * CHUNK_ROWS * SUBGROUP_WIDTH;

  // 1. Load the chunk and the key before it. Past the end, the last key repeats, and so is no head.
  T keys[CHUNK_ROWS];
  [[unroll]] for (uint r = 0; r < CHUNK_ROWS; ++r) {
    keys[r] = load(sorted, min(first + r * SUBGROUP_WIDTH + lane_index(), p.count - 1));
  }
  T previous_row = sort_order(p.floats != 0, load(sorted, max(first, 1u) - 1));
  uint place = WRITE != 0 && p.scanned != 0 && chunk != 0 ? load_word(counts, chunk - 1) : 0;
  if (WRITE != 0 && p.scanned == 0) {
    [[unroll]] for (uint r = 0; r < CHUNK_ROWS; ++r) {
      const uint earlier = r * SUBGROUP_WIDTH + lane_index();
      place += earlier < chunk ? load_word(counts, earlier) : 0;
    }
    place = subgroup_sum(place);
  }

  // 2. Compare each key with the lane before; the first lane looks at the last lane of the row before.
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

  // 3. Report the count.
  if (WRITE == 0 && lane_index() == 0) store_word(counts, chunk, place);
  if (WRITE != 0 && lane_index() == 0 && chunk == p.chunks - 1) store_word(total, 0, place);
}
