// Follows a ring through one kind of memory: each read gives the index of the next. One chain in one subgroup shows the
// latency; many chains in many subgroups show the bandwidth.
// Types: u32
#version 460
#extension GL_EXT_scalar_block_layout : require
#include "common/types.glsl"
#include "params/lessons.h"

layout(constant_id = 0) const uint THREADS = 32;
layout(constant_id = 1) const uint CHAINS = 1;
layout(constant_id = 2) const uint SPACE = SPACE_GLOBAL;
layout(local_size_x_id = 0) in;
layout(binding = 0) readonly buffer GlobalRing { T global_ring[]; };
// Differs: constant memory is a variable of the module, where a uniform block is an ordinary buffer.
layout(binding = 1, std430) uniform ConstantRing { T words[SMALL_RING]; } constant_ring;
layout(binding = 2) uniform usamplerBuffer texture_ring;
layout(binding = 3) writeonly buffer Sums { T sums[]; };
layout(push_constant) uniform Arguments { ChaseParams p; };

shared T shared_ring[SMALL_RING];

void main() {
  T local_ring[LOCAL_RING];  // registers cannot be indexed, so this goes to local memory
  const uint thread = gl_LocalInvocationID.x;

  // 1. Copy the ring to where it is wanted.
  if (SPACE == SPACE_LOCAL) {
    for (uint i = 0; i < p.ring.count; ++i) local_ring[i] = global_ring[i];
  }
  if (SPACE == SPACE_SHARED) {
    for (uint i = thread; i < p.ring.count; i += THREADS) shared_ring[i] = global_ring[i];
    barrier();
  }

  // 2. Start each chain at a word of its own.
  T at[CHAINS];
  [[unroll]] for (uint c = 0; c < CHAINS; ++c) {
    at[c] = ((group_index() * CHAINS + c) * THREADS + thread * p.spread) & (p.ring.count - 1);
  }

  // 3. Hop. In registers, a hop is one multiply-add.
  [[dont_unroll]] for (uint r = 0; r < p.rounds; ++r) {
    [[unroll]] for (uint hop = 0; hop < CHASE_HOPS * CHAINS; ++hop) {
      const uint c = hop % CHAINS;
      if (SPACE == SPACE_REGISTER) at[c] = at[c] * p.ring.step + p.ring.count;
      if (SPACE == SPACE_LOCAL) at[c] = local_ring[at[c]];
      if (SPACE == SPACE_SHARED) at[c] = shared_ring[at[c]];
      if (SPACE == SPACE_CONSTANT) at[c] = constant_ring.words[at[c]];
      // Differs: a texel has four channels.
      if (SPACE == SPACE_TEXTURE) at[c] = texelFetch(texture_ring, int(at[c])).x;
      if (SPACE == SPACE_GLOBAL) at[c] = global_ring[at[c]];
    }
  }

  // 4. Write a sum that the host can check.
  T sum = 0;
  [[unroll]] for (uint c = 0; c < CHAINS; ++c) sum += at[c];
  sums[group_index() * THREADS + thread] = sum;
}
