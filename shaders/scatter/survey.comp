// An atomic that misses L2 reads and writes a sector of DRAM. So where indices jump about a large result, one radix
// pass first groups them by their top digit. This decides whether it runs, from the regions that a window of indices
// touches. Removes: that pass, for indices that are local already. Remains: the latency of this launch.
// Types: u32
#version 460
#include "common/pointers.glsl"
#include "params/indexed.h"
#include "params/sort.h"

layout(constant_id = 0) const uint THREADS = 128;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer indices, state, counter;
  GroupingParams planned;
};
HAS_LIVE_COUNT(GroupingParams);
GroupingParams p = with_live_count(counter, planned);

const uint REGIONS = 4096;  // that can be told apart

shared uint touched[REGIONS / 32];
shared uint regions;

void main() {
  const uint thread = gl_LocalInvocationID.x;
  for (uint i = thread; i < REGIONS / 32; i += THREADS) touched[i] = 0;
  if (thread == 0) regions = 0;
  barrier();

  // 1. Count the regions.
  [[unroll]] for (uint i = 0; i < SCATTER_WINDOW / THREADS; ++i) {
    const uint index = load(indices, min(p.count / 2 + i * THREADS + thread, max(p.count, 1u) - 1));
    const uint region = (index >> p.region_bits) % REGIONS;
    if ((atomicOr(touched[region / 32], 1u << region % 32) >> region % 32) % 2 == 0) atomicAdd(regions, 1u);
  }
  barrier();

  // 2. Leave the state that the sort's own survey would.
  if (thread != 0) return;
  store_word(state, STATE_PASSES, p.count >= p.least_count && regions >= p.least_regions ? 1u << p.shift / 8 : 0);
  store_word(state, STATE_OFFSET, p.shift % 8);
  store_word(state, STATE_RELAYED, 0);
  store_word(state, STATE_CUT, MOST_PASSES);
}
