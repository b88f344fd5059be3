// Reads memory with exactly LOADS loads in flight in each thread, while holding SHARED_WORDS of shared memory and KEPT
// registers for no other reason than to crowd other workgroups out. Every word holds its own index.
// Instances: <u32, 32|64|128|256|1024, 1, 1, 1>
// Instances: <u32, 128, 1, 1, 48|100|200>
// Instances: <u32, 128, 1, 4096|8192|12288, 1>
// Instances: <u32, 128, 2|4|8|16, 12288, 1>
#include "common/types.cuh"
#include "params/lessons.h"

namespace kernels::lessons {

template <class T, uint THREADS, uint LOADS, uint SHARED_WORDS, uint KEPT>
__global__ void __launch_bounds__(THREADS) crowded_read(const T* words, T* sums, Census* census, CrowdedParams p) {
  __shared__ T ballast[SHARED_WORDS];
  const uint thread = threadIdx.x;

  // 1. Join the workgroups that are running, and note the most that there have been.
  if (thread == 0) {
    if (p.take_census != 0) atomicMax(&census->peak, atomicAdd(&census->running, 1u) + 1);
    ballast[p.zero] = group_index() * THREADS * CROWDED_WORDS;
  }
  __syncthreads();

  // 2. Start LOADS chains, and the values to keep.
  T at[LOADS], kept[KEPT];
#pragma unroll
  for (uint c = 0; c < LOADS; ++c) at[c] = ballast[p.zero] + c * THREADS + thread;
#pragma unroll
  for (uint k = 0; k < KEPT; ++k) kept[k] = thread + k;

    // 3. Each load gives its chain the next address, so a chain has to wait for it.
    // A driver that knew the number of rounds might unroll them all, and take registers of its own accord.
#pragma unroll 1
  for (uint r = 0; r < CROWDED_WORDS / LOADS + p.zero; ++r) {
#pragma unroll
    for (uint c = 0; c < LOADS; ++c) at[c] = words[at[c]] + LOADS * THREADS;
    if (KEPT > 1 && at[0] == p.zero) {  // never, but it could be, so every kept value needs a register throughout
#pragma unroll
      for (uint k = 0; k < KEPT; ++k) kept[k] *= kept[(k + 1) % KEPT];
    }
  }

  // 4. Write a sum that the host can check, and leave.
  T sum = 0;
#pragma unroll
  for (uint c = 0; c < LOADS; ++c) sum += at[c];
#pragma unroll
  for (uint k = 0; k < KEPT; ++k) sum += kept[k];
  sums[group_index() * THREADS + thread] = sum;
  __syncthreads();
  if (thread == 0 && p.take_census != 0) atomicAdd(&census->running, ~0u);
}

}  // namespace kernels::lessons
