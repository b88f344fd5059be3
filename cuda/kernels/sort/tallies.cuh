// Counters in shared memory, four for each thread, which become the places where the keys that they counted start.
#ifndef TWINBENCH_SORT_TALLIES_CUH
#define TWINBENCH_SORT_TALLIES_CUH

#include "common/collectives.cuh"
#include "common/pointers.cuh"

namespace kernels {

// The vector after the last is for the total.
template <uint THREADS>
__shared__ Vector<uint> tallies[THREADS + 1];

// Differs: GLSL cannot view an array of vectors as one of words.
template <uint THREADS>
__device__ uint& tally(uint i) {
  return reinterpret_cast<uint*>(tallies<THREADS>)[i];
}

// Needs a barrier after it.
template <uint THREADS>
__device__ void clear_tallies() {
  tallies<THREADS>[threadIdx.x] = splat(0);
}

// Counts a key. Its ticket has the tally in the low half, and how many came before it there in the high half.
template <uint THREADS>
__device__ uint take_ticket(uint i) {
  // Differs: as above.
  const uint before = atomicAdd(&tally<THREADS>(i), 1u);
  return before << 16 | i;
}

// Turns each count into the sum of those before it, and returns the greatest of the thread's own four.
// Needs a barrier before and after.
template <uint THREADS>
__device__ uint sum_tallies() {
  const Vector<uint> counts = tallies<THREADS>[threadIdx.x];
  Vector<uint> starts;
  starts[0] = workgroup_exclusive_sum<THREADS>(counts[0] + counts[1] + counts[2] + counts[3]);
#pragma unroll
  for (uint e = 1; e < 4; ++e) starts[e] = starts[e - 1] + counts[e - 1];
  tallies<THREADS>[threadIdx.x] = starts;
  if (threadIdx.x == THREADS - 1) tallies<THREADS>[THREADS] = splat(starts[3] + counts[3]);
  return max(max(counts[0], counts[1]), max(counts[2], counts[3]));
}

template <uint THREADS>
__device__ uint place_of(uint ticket) {
  return tally<THREADS>(ticket % 65536) + (ticket >> 16);
}

}  // namespace kernels

#endif
