// The first launch of select. Each lane packs its flags from a chunk into one word, and each subgroup counts those set.
// Removes: a scan of the flags, and any waiting between workgroups. Remains: memory bandwidth.
// Types: u32
#version 460
#include "select/chunks.glsl"

layout(constant_id = 0) const uint THREADS = SELECT_THREADS;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer flags, marks, counts, counter;
  SelectParams p;
};

#include "common/collectives.glsl"

void main() {
  const uint count = live_count(counter, p.count);
  const uint group = group_index();
  if (first_chunk(count, p.groups, group * SELECT_SUBGROUPS) == chunks_in(count)) return;
  const uint stretch = group * SELECT_SUBGROUPS + subgroup_index();
  const uint end = first_chunk(count, p.groups, stretch + 1);

  // 1. Pack the flags, with all of a chunk's loads in flight at once.
  uint kept = 0;
  [[dont_unroll]] for (uint chunk = first_chunk(count, p.groups, stretch); chunk < end; ++chunk) {
    const uint first = chunk * SELECT_CHUNK + lane_index();
    T loaded[SELECT_ROWS];
    if ((chunk + 1) * SELECT_CHUNK <= count) {
      [[unroll]] for (uint r = 0; r < SELECT_ROWS; ++r) loaded[r] =
          load_early(advance(flags, first), r * SUBGROUP_WIDTH);
    } else {
      [[unroll]] for (uint r = 0; r < SELECT_ROWS; ++r) loaded[r] =
          first + r * SUBGROUP_WIDTH < count ? load_early(advance(flags, first), r * SUBGROUP_WIDTH) : 0;
    }
    uint bits = 0;
    [[unroll]] for (uint r = 0; r < SELECT_ROWS; ++r) bits |= min(loaded[r], 1u) << r;
    store_word(marks, chunk * SUBGROUP_WIDTH + lane_index(), bits);
    kept += bitCount(bits);
  }

  // 2. Write what the workgroup keeps, and what it keeps before each of its stretches.
  const uint before = workgroup_exclusive_sum(kept);
  if (lane_index() == 0) store_word(counts, p.groups + stretch, before);
  if (thread_index() == THREADS - 1) store_word(counts, group, before + kept);
}
