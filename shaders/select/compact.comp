// The second launch of select. A subgroup writes the marked values of its stretch, a row at a time, in places that a
// ballot gives. It reads no sector that has none of them.
// Removes: all waiting between workgroups. Remains: memory bandwidth.
// Types: u32 u64
#version 460
#include "select/chunks.glsl"

layout(constant_id = 0) const uint THREADS = SELECT_THREADS;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer values, marks, counts, selected, total, counter;
  SelectParams p;
};

#include "common/collectives.glsl"

void main() {
  const uint count = live_count(counter, p.count);
  const uint group = group_index();
  if (first_chunk(count, p.groups, group * SELECT_SUBGROUPS) == chunks_in(count)) return;
  const uint stretch = group * SELECT_SUBGROUPS + subgroup_index();
  const uint begin = first_chunk(count, p.groups, stretch);
  const uint end = first_chunk(count, p.groups, stretch + 1);

  // 1. The stretch's values follow those of all earlier workgroups, and of this one's earlier stretches.
  uint next_bits = load_word_early(marks, min(begin, end - 1) * SUBGROUP_WIDTH + lane_index());
  uint place = load_word_early(counts, p.groups + stretch);
  uint earlier = 0;
  for (uint batch = 0; batch < group; batch += 8 * THREADS) {
    [[unroll]] for (uint b = 0; b < 8; ++b) {
      const uint kept = load_word(counts, min(batch + b * THREADS + thread_index(), group));
      earlier += batch + b * THREADS + thread_index() < group ? kept : 0;
    }
  }
  place += workgroup_sum(earlier);

  [[dont_unroll]] for (uint chunk = begin; chunk < end; ++chunk) {
    // 2. Load the marked values, and the next chunk's marks.
    const uint bits = next_bits;
    next_bits = load_word_early(marks, min(chunk + 1, end - 1) * SUBGROUP_WIDTH + lane_index());
    T loaded[SELECT_ROWS];
    [[unroll]] for (uint r = 0; r < SELECT_ROWS; ++r) {
      loaded[r] =
          load_early(advance(values, chunk * SELECT_CHUNK), (bits >> r) % 2 * (r * SUBGROUP_WIDTH + lane_index()));
    }

    // 3. Write them in order.
    [[unroll]] for (uint r = 0; r < SELECT_ROWS; ++r) {
      const LaneMask keepers = subgroupBallot((bits >> r) % 2 != 0);
      if ((bits >> r) % 2 != 0) store(selected, place + count_lower_lanes(keepers), loaded[r]);
      place += count_lanes(keepers);
    }
  }
  if (begin < end && end == chunks_in(count) && lane_index() == 0) store_word(total, 0, place);
}
