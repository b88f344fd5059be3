// What the lanes of one subgroup compute together. Every lane must make each call.
#ifndef TWINBENCH_COMMON_SUBGROUP_GLSL
#define TWINBENCH_COMMON_SUBGROUP_GLSL

#include "common/operators.glsl"

uint lane_index() { return gl_LocalInvocationID.x % SUBGROUP_WIDTH; }
uint subgroup_index() { return gl_LocalInvocationID.x / SUBGROUP_WIDTH; }

// Differs: a ballot has room for 128 lanes. Saying that only one word counts lets the compiler drop the other three.
#define LaneMask uvec4
uint count_lanes(LaneMask mask) {
  return SUBGROUP_WIDTH == 32 ? uint(bitCount(mask.x)) : subgroupBallotBitCount(mask);
}
uint count_lower_lanes(LaneMask mask) {
  return SUBGROUP_WIDTH == 32 ? uint(bitCount(mask.x & gl_SubgroupLtMask.x)) : subgroupBallotExclusiveBitCount(mask);
}

uint last_lane(LaneMask mask) { return SUBGROUP_WIDTH == 32 ? uint(findMSB(mask.x)) : subgroupBallotFindMSB(mask); }

// Orders the subgroup's accesses to shared memory. On lavapipe, all subgroups of a workgroup must call it equally
// often, or some are left unfinished.
// Differs: `subgroupBarrier()` would fence buffers too, which is slow on NVIDIA's GPUs.
void subgroup_barrier() {
  controlBarrier(gl_ScopeSubgroup, gl_ScopeSubgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
}

// Spelt out in shuffles, so that floats are combined in the same order in both APIs.
T subgroup_reduce(uint op, T x) {
  [[unroll]] for (uint stride = 1; stride < SUBGROUP_WIDTH; stride *= 2) {
    x = combine(op, x, subgroupShuffleXor(x, stride));
  }
  return x;
}

T subgroup_inclusive_scan(uint op, T x) {
  [[unroll]] for (uint stride = 1; stride < SUBGROUP_WIDTH; stride *= 2) {
    const T lower = subgroupShuffleUp(x, stride);
    if (lane_index() >= stride) x = combine(op, lower, x);
  }
  return x;
}

// The same for counts, whatever `T` is.
// Differs: GLSL has `subgroupAdd` and `subgroupInclusiveAdd`, but NVIDIA's driver 580 compiles them to slow calls, and
// in some shaders `subgroupAdd` to one that tests the wrong predicate and returns no sum.
uint subgroup_sum(uint x) {
  [[unroll]] for (uint stride = 1; stride < SUBGROUP_WIDTH; stride *= 2) x += subgroupShuffleXor(x, stride);
  return x;
}

uint subgroup_inclusive_sum(uint x) {
  [[unroll]] for (uint stride = 1; stride < SUBGROUP_WIDTH; stride *= 2) {
    const uint lower = subgroupShuffleUp(x, stride);
    if (lane_index() >= stride) x += lower;
  }
  return x;
}

#endif
