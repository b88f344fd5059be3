// Reduce and scan across a workgroup, for any type and any associative operator, in the order of
// gl_LocalInvocationIndex. Every invocation must make each call. They need no extension and no subgroup operation.
//
// Declare the workgroup's size and these three first:
//   struct Element { ... };                 // or #define Element float
//   Element identity();
//   Element combine(Element a, Element b);  // a comes before b
#ifndef TWINBENCH_WORKGROUP_GLSL
#define TWINBENCH_WORKGROUP_GLSL

const uint TWINBENCH_THREADS = gl_WorkGroupSize.x * gl_WorkGroupSize.y * gl_WorkGroupSize.z;
const uint TWINBENCH_RUN = 17;  // elements that one invocation scans: an odd number keeps the banks apart

shared Element twinbench_slots[TWINBENCH_THREADS];

// The combination of all earlier invocations' elements, and in `total` that of all.
Element workgroup_exclusive_scan(Element x, out Element total) {
  const uint thread = gl_LocalInvocationIndex;
  twinbench_slots[thread] = x;
  barrier();

  // A few invocations scan a run each, in place.
  const uint first = thread * TWINBENCH_RUN;
  if (first < TWINBENCH_THREADS) {
    Element running = twinbench_slots[first];
    for (uint i = first + 1; i < min(first + TWINBENCH_RUN, TWINBENCH_THREADS); ++i) {
      running = combine(running, twinbench_slots[i]);
      twinbench_slots[i] = running;
    }
  }
  barrier();

  // Each invocation walks the runs' totals.
  Element before = identity();
  total = identity();
  for (uint start = 0; start < TWINBENCH_THREADS; start += TWINBENCH_RUN) {
    if (start <= thread) before = total;
    total = combine(total, twinbench_slots[min(start + TWINBENCH_RUN, TWINBENCH_THREADS) - 1]);
  }
  if (thread % TWINBENCH_RUN != 0) before = combine(before, twinbench_slots[thread - 1]);
  barrier();
  return before;
}

Element workgroup_inclusive_scan(Element x, out Element total) {
  return combine(workgroup_exclusive_scan(x, total), x);
}

// Every invocation gets the total.
Element workgroup_reduce(Element x) {
  Element total;
  workgroup_exclusive_scan(x, total);
  return total;
}

#endif
