// Counters in shared memory, four for each thread, which become the places where the keys that they counted start.
// Differs: with no templates, a shader declares THREADS before including this.
#include "common/collectives.glsl"
#include "common/pointers.glsl"

// The vector after the last is for the total.
shared uvec4 tallies[THREADS + 1];

// Differs: GLSL cannot view an array of vectors as one of words.
uint tally(uint i) { return tallies[i / 4][i % 4]; }

// Needs a barrier after it.
void clear_tallies() { tallies[thread_index()] = splat(0); }

// Counts a key. Its ticket has the tally in the low half, and how many came before it there in the high half.
uint take_ticket(uint i) {
  // Differs: as above.
  const uint before = atomicAdd(tallies[i / 4][i % 4], 1u);
  return before << 16 | i;
}

// Turns each count into the sum of those before it, and returns the greatest of the thread's own four.
// Needs a barrier before and after.
uint sum_tallies() {
  const uvec4 counts = tallies[thread_index()];
  uvec4 starts;
  starts[0] = workgroup_exclusive_sum(counts[0] + counts[1] + counts[2] + counts[3]);
  [[unroll]] for (uint e = 1; e < 4; ++e) starts[e] = starts[e - 1] + counts[e - 1];
  tallies[thread_index()] = starts;
  if (thread_index() == THREADS - 1) tallies[THREADS] = splat(starts[3] + counts[3]);
  return max(max(counts[0], counts[1]), max(counts[2], counts[3]));
}

uint place_of(uint ticket) { return tally(ticket % 65536) + (ticket >> 16); }
