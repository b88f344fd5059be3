// Histogram, a thread a value: each adds one to a counter in global memory.
// Remains: the whole device queues for a few counters, and equal values go one at a time.
// Types: u32 u64
#version 460
#include "common/types.glsl"
#include "params/histogram.h"

layout(local_size_x = HISTOGRAM_PLAIN_THREADS) in;
layout(binding = 0) readonly buffer Values { T values[]; };
layout(binding = 1) buffer Counts { uint counts[]; };
layout(push_constant) uniform Arguments { HistogramParams p; };

void main() {
  const uint i = group_index() * HISTOGRAM_PLAIN_THREADS + gl_LocalInvocationID.x;
  if (i >= p.count) return;

  // 1. Count the value if it has a bin. Read as unsigned, a negative one has none.
  const T bin = values[i];
  if (bin < p.bins) atomicAdd(counts[uint(bin)], 1);
}
