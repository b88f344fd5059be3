// Reads memory with exactly LOADS loads in flight in each thread, while holding SHARED_WORDS of shared memory and KEPT
// registers for no other reason than to crowd other workgroups out. Every word holds its own index.
// Types: u32
#version 460
#include "common/types.glsl"
#include "params/lessons.h"

layout(constant_id = 0) const uint THREADS = 128;
layout(constant_id = 1) const uint LOADS = 1;
layout(constant_id = 2) const uint SHARED_WORDS = 1;
layout(constant_id = 3) const uint KEPT = 1;
layout(local_size_x_id = 0) in;
layout(binding = 0) readonly buffer Words { T words[]; };
layout(binding = 1) writeonly buffer Sums { T sums[]; };
layout(binding = 2) buffer Counts { Census census; };
layout(push_constant) uniform Arguments { CrowdedParams p; };

shared T ballast[SHARED_WORDS];

void main() {
  const uint thread = gl_LocalInvocationID.x;

  // 1. Join the workgroups that are running, and note the most that there have been.
  if (thread == 0) {
    if (p.take_census != 0) atomicMax(census.peak, atomicAdd(census.running, 1u) + 1);
    ballast[p.zero] = group_index() * THREADS * CROWDED_WORDS;
  }
  barrier();

  // 2. Start LOADS chains, and the values to keep.
  T at[LOADS], kept[KEPT];
  [[unroll]] for (uint c = 0; c < LOADS; ++c) at[c] = ballast[p.zero] + c * THREADS + thread;
  [[unroll]] for (uint k = 0; k < KEPT; ++k) kept[k] = thread + k;

  // 3. Each load gives its chain the next address, so a chain has to wait for it.
  // A driver that knew the number of rounds might unroll them all, and take registers of its own accord.
  [[dont_unroll]] for (uint r = 0; r < CROWDED_WORDS / LOADS + p.zero; ++r) {
    [[unroll]] for (uint c = 0; c < LOADS; ++c) at[c] = words[at[c]] + LOADS * THREADS;
    if (KEPT > 1 && at[0] == p.zero) {  // never, but it could be, so every kept value needs a register throughout
      [[unroll]] for (uint k = 0; k < KEPT; ++k) kept[k] *= kept[(k + 1) % KEPT];
    }
  }

  // 4. Write a sum that the host can check, and leave.
  T sum = 0;
  [[unroll]] for (uint c = 0; c < LOADS; ++c) sum += at[c];
  [[unroll]] for (uint k = 0; k < KEPT; ++k) sum += kept[k];
  sums[group_index() * THREADS + thread] = sum;
  barrier();
  if (thread == 0 && p.take_census != 0) atomicAdd(census.running, ~0u);
}
