// What the threads of one workgroup compute together. Every thread must make each call.
// Differs: with no templates, a shader declares THREADS, a multiple of the subgroup width, before including this.
#ifndef TWINBENCH_COMMON_COLLECTIVES_GLSL
#define TWINBENCH_COMMON_COLLECTIVES_GLSL

#include "common/subgroup.glsl"

shared T subgroup_totals[THREADS / SUBGROUP_WIDTH];
shared uint subgroup_counts[THREADS / SUBGROUP_WIDTH];

// Every thread gets the workgroup's total, and in `before` that of the subgroups before its own.
T workgroup_reduce(uint op, T x, out T before) {
  x = subgroup_reduce(op, x);
  if (lane_index() == 0) subgroup_totals[subgroup_index()] = x;
  barrier();
  T total = identity(op);
  before = total;
  [[unroll]] for (uint s = 0; s < THREADS / SUBGROUP_WIDTH; ++s) {
    if (s == subgroup_index()) before = total;
    total = combine(op, total, subgroup_totals[s]);
  }
  barrier();
  return total;
}

T workgroup_reduce(uint op, T x) {
  T before;
  return workgroup_reduce(op, x, before);
}

// The sum of all threads' counts. Put a barrier between two calls.
uint workgroup_sum(uint count) {
  count = subgroup_sum(count);
  if (lane_index() == 0) subgroup_counts[subgroup_index()] = count;
  barrier();
  uint sum = 0;
  [[unroll]] for (uint s = 0; s < THREADS / SUBGROUP_WIDTH; ++s) sum += subgroup_counts[s];
  return sum;
}

// The sum of the counts of the threads before this one. Put a barrier between two calls.
uint workgroup_exclusive_sum(uint count) {
  const uint inclusive = subgroup_inclusive_sum(count);
  if (lane_index() == SUBGROUP_WIDTH - 1) subgroup_counts[subgroup_index()] = inclusive;
  barrier();
  uint before = inclusive - count;
  [[unroll]] for (uint s = 0; s < THREADS / SUBGROUP_WIDTH; ++s) {
    if (s < subgroup_index()) before += subgroup_counts[s];
  }
  return before;
}

#endif
