// What the lanes of one subgroup compute together. Every lane must make each call.
#ifndef TWINBENCH_COMMON_SUBGROUP_GLSL
#define TWINBENCH_COMMON_SUBGROUP_GLSL

#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require

#include "common/operators.glsl"

// Differs: a warp is 32 consecutive threads, but a Vulkan driver may put any invocation in any lane. So a shader that
// uses subgroups numbers its threads by subgroup and lane, and `gl_LocalInvocationID` does not compile from here on.
// Where the hardware makes the two numbers equal, the executor says so, and the shader reads one register for two.
layout(constant_id = LANES_IN_ORDER_ID) const bool LANES_IN_ORDER = false;

uint thread_index() {
  return LANES_IN_ORDER ? gl_LocalInvocationID.x : gl_SubgroupID * SUBGROUP_WIDTH + gl_SubgroupInvocationID;
}
#undef gl_LocalInvocationID
#define gl_LocalInvocationID use_thread_index_in_a_shader_with_subgroups

uint lane_index() { return LANES_IN_ORDER ? thread_index() % SUBGROUP_WIDTH : gl_SubgroupInvocationID; }
uint subgroup_index() { return LANES_IN_ORDER ? thread_index() / SUBGROUP_WIDTH : gl_SubgroupID; }

// Differs: a ballot has room for 128 lanes. Saying that only one word counts lets the compiler drop the other three.
#define LaneMask uvec4
uint count_lanes(LaneMask mask) { return SUBGROUP_WIDTH == 32 ? uint(bitCount(mask.x)) : subgroupBallotBitCount(mask); }
uint count_lower_lanes(LaneMask mask) {
  return SUBGROUP_WIDTH == 32 ? uint(bitCount(mask.x & ((1u << lane_index()) - 1)))
                              : subgroupBallotExclusiveBitCount(mask);
}

uint last_lane(LaneMask mask) { return SUBGROUP_WIDTH == 32 ? uint(findMSB(mask.x)) : subgroupBallotFindMSB(mask); }

// For a number that all lanes have. NVIDIA's driver does not see that of a shared variable, and would take the lanes to
// part at every branch that depends on it.
uint uniformly(uint x) { return subgroupBroadcastFirst(x); }

// Orders the subgroup's accesses to shared memory. On lavapipe, all subgroups of a workgroup must call it equally
// often, or some are left unfinished.
// Differs: `subgroupBarrier()` would fence buffers too, which is slow on NVIDIA's GPUs.
void subgroup_barrier() {
  controlBarrier(gl_ScopeSubgroup, gl_ScopeSubgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
}

// Runs a statement for the strides 1, 2, 4 and so on, below the width.
// Differs: two calls deep, NVIDIA's driver unrolls such a loop, and any around it, too late to keep arrays in
// registers. So there the five strides of 32 lanes are written out. Debian 12's lavapipe can crash on that, with 64-bit
// shuffles.
// clang-format off
#define AT_STRIDE(lanes, statement) { const uint stride = lanes; statement; }
#define FOR_EACH_STRIDE(statement)                                                        \
  if (LANES_IN_ORDER) {                                                                   \
    AT_STRIDE(1, statement) AT_STRIDE(2, statement) AT_STRIDE(4, statement)               \
    AT_STRIDE(8, statement) AT_STRIDE(16, statement)                                      \
  } else {                                                                                \
    [[unroll]] for (uint stride = 1; stride < SUBGROUP_WIDTH; stride *= 2) { statement; } \
  }
// clang-format on

// Spelt out in shuffles, so that floats are combined in the same order in both APIs.
T subgroup_reduce(uint op, T x) {
  FOR_EACH_STRIDE(x = combine(op, x, subgroupShuffleXor(x, stride)));
  return x;
}

T subgroup_inclusive_scan(uint op, T x) {
  T lower;
  FOR_EACH_STRIDE(lower = subgroupShuffleUp(x, stride); if (lane_index() >= stride) x = combine(op, lower, x));
  return x;
}

// The same for counts, whatever `T` is.
// Differs: GLSL has `subgroupAdd` and `subgroupInclusiveAdd`, but NVIDIA's driver 580 compiles them to slow calls, and
// in some shaders `subgroupAdd` to one that tests the wrong predicate and returns no sum.
uint subgroup_sum(uint x) {
  FOR_EACH_STRIDE(x += subgroupShuffleXor(x, stride));
  return x;
}

uint subgroup_inclusive_sum(uint x) {
  uint lower;
  FOR_EACH_STRIDE(lower = subgroupShuffleUp(x, stride); if (lane_index() >= stride) x += lower);
  return x;
}

#endif
