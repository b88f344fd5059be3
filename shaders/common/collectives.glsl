// What the threads of one workgroup compute together. Every thread must make each call.
// Differs: with no templates, a shader declares THREADS, a multiple of the subgroup width, before including this.
#ifndef TWINBENCH_COMMON_COLLECTIVES_GLSL
#define TWINBENCH_COMMON_COLLECTIVES_GLSL

#include "common/subgroup.glsl"

shared T subgroup_totals[THREADS / SUBGROUP_WIDTH];
shared uvec4 subgroup_counts[(THREADS / SUBGROUP_WIDTH + 3) / 4];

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

// The sum of the totals of the subgroups below `end`. The last lane of each gives its total.
// Differs: a sum across lanes takes five shuffles, so each lane reads all the totals, four at a time.
uint sum_of_subgroups(uint total, uint end) {
  if (lane_index() == SUBGROUP_WIDTH - 1) subgroup_counts[subgroup_index() / 4][subgroup_index() % 4] = total;
  barrier();
  uint sum = 0;
  [[unroll]] for (uint s = 0; s < THREADS / SUBGROUP_WIDTH; s += 4) {
    const uvec4 totals = subgroup_counts[s / 4];
    [[unroll]] for (uint i = 0; i < 4; ++i) sum += s + i < end ? totals[i] : 0;
  }
  return sum;
}

// The sum of all threads' counts, and of those of the threads before this one. Put a barrier between two calls.
uint workgroup_sum(uint count) { return sum_of_subgroups(subgroup_sum(count), THREADS / SUBGROUP_WIDTH); }

uint workgroup_exclusive_sum(uint count) {
  const uint inclusive = subgroup_inclusive_sum(count);
  return inclusive - count + sum_of_subgroups(inclusive, subgroup_index());
}

#endif
