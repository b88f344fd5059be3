// A whole compute shader that reduces and scans arrays, for `vulkan::make_operator`. Include it last, after declaring
// `Element`, `identity` and `combine` as workgroup.glsl asks. If `Element` has an 8-byte member, define
// ELEMENT_ALIGNMENT as 8; a greater value that the program's type keeps to allows wider loads.
#extension GL_EXT_buffer_reference : require

#ifndef ELEMENT_ALIGNMENT
#define ELEMENT_ALIGNMENT 4
#endif

layout(local_size_x = 128) in;

#include "twinbench/workgroup.glsl"

layout(buffer_reference, std430, buffer_reference_align = ELEMENT_ALIGNMENT) buffer TwinbenchElements { Element at[]; };
layout(buffer_reference, std430, buffer_reference_align = 4) readonly buffer TwinbenchCount { uint count; };
layout(push_constant) uniform TwinbenchArguments {
  TwinbenchElements source, target, totals;
  TwinbenchCount counter;
  uint capacity, counted, runs;
  uint wanted;  // 0 for each run's total, 1 for an inclusive scan, 2 for an exclusive one
}
twinbench;

const uint TWINBENCH_ITEMS = 8;  // consecutive elements of one invocation
const uint TWINBENCH_TILE = TWINBENCH_THREADS * TWINBENCH_ITEMS;

Element twinbench_fold_items(TwinbenchElements from, uint first, uint end) {
  Element total = identity();
  for (uint i = 0; i < TWINBENCH_ITEMS; ++i) {
    const Element x = from.at[min(first + i, end - 1)];
    if (first + i < end) total = combine(total, x);
  }
  return total;
}

Element twinbench_fold(TwinbenchElements from, uint begin, uint end) {
  Element total = identity();
  for (uint tile = begin; tile < end; tile += TWINBENCH_TILE) {
    total = combine(
        total, workgroup_reduce(twinbench_fold_items(from, tile + gl_LocalInvocationIndex * TWINBENCH_ITEMS, end)));
  }
  return total;
}

void main() {
  const uint run = (gl_WorkGroupID.z * gl_NumWorkGroups.y + gl_WorkGroupID.y) * gl_NumWorkGroups.x + gl_WorkGroupID.x;
  if (run >= twinbench.runs) return;
  const uint count = twinbench.counted != 0 ? min(twinbench.counter.count, twinbench.capacity) : twinbench.capacity;
  const uint span = (count / TWINBENCH_TILE / twinbench.runs + 1) * TWINBENCH_TILE;
  const uint begin = min(run * span, count), end = min(begin + span, count);
  if (twinbench.wanted == 0) {
    const Element total = twinbench_fold(twinbench.source, begin, end);
    if (gl_LocalInvocationIndex == 0) twinbench.target.at[run] = total;
    return;
  }

  Element carry = twinbench_fold(twinbench.totals, 0, begin < end ? run : 0);
  for (uint tile = begin; tile < end; tile += TWINBENCH_TILE) {
    const uint first = tile + gl_LocalInvocationIndex * TWINBENCH_ITEMS;
    Element total;
    Element running =
        combine(carry, workgroup_exclusive_scan(twinbench_fold_items(twinbench.source, first, end), total));
    for (uint i = first; i < min(first + TWINBENCH_ITEMS, end); ++i) {
      const Element next = combine(running, twinbench.source.at[i]);
      twinbench.target.at[i] = twinbench.wanted == 1 ? next : running;
      running = next;
    }
    carry = combine(carry, total);
  }
}
