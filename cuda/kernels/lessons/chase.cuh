// Follows a ring through one kind of memory: each read gives the index of the next. One chain in one subgroup shows the
// latency; many chains in many subgroups show the bandwidth.
// Instances: <u32, 32, 1, 0|1|2|3|4|5>
// Instances: <u32, LESSON_THREADS, 4, 0|1|2|3|4|5>
#include "common/types.cuh"
#include "params/lessons.h"

namespace kernels::lessons {

// Differs: constant memory is a variable of the module, where a uniform block is an ordinary buffer.
struct ConstantRing {
  uint words[SMALL_RING]{};
  constexpr ConstantRing() {
    for (uint i = 0; i < SMALL_RING; ++i) words[i] = (i + WARP) % SMALL_RING;
  }
};
__constant__ ConstantRing constant_ring;

template <class T, uint THREADS, uint CHAINS, uint SPACE>
__global__ void __launch_bounds__(THREADS) chase(const T* global_ring, const T* /* the uniform block */,
                                                 cudaTextureObject_t texture_ring, T* sums, ChaseParams p) {
  __shared__ T shared_ring[SMALL_RING];
  T local_ring[LOCAL_RING];  // registers cannot be indexed, so this goes to local memory
  const uint thread = threadIdx.x;

  // 1. Copy the ring to where it is wanted.
  if (SPACE == SPACE_LOCAL) {
    for (uint i = 0; i < p.ring.count; ++i) local_ring[i] = global_ring[i];
  }
  if (SPACE == SPACE_SHARED) {
    for (uint i = thread; i < p.ring.count; i += THREADS) shared_ring[i] = global_ring[i];
    __syncthreads();
  }

  // 2. Start each chain at a word of its own.
  T at[CHAINS];
#pragma unroll
  for (uint c = 0; c < CHAINS; ++c) {
    at[c] = ((group_index() * CHAINS + c) * THREADS + thread * p.spread) & (p.ring.count - 1);
  }

  // 3. Hop. In registers, a hop is one multiply-add.
#pragma unroll 1
  for (uint r = 0; r < p.rounds; ++r) {
#pragma unroll
    for (uint hop = 0; hop < CHASE_HOPS * CHAINS; ++hop) {
      const uint c = hop % CHAINS;
      if (SPACE == SPACE_REGISTER) at[c] = at[c] * p.ring.step + p.ring.count;
      if (SPACE == SPACE_LOCAL) at[c] = local_ring[at[c]];
      if (SPACE == SPACE_SHARED) at[c] = shared_ring[at[c]];
      if (SPACE == SPACE_CONSTANT) at[c] = constant_ring.words[at[c]];
      if (SPACE == SPACE_TEXTURE) at[c] = tex1Dfetch<T>(texture_ring, int(at[c]));
      if (SPACE == SPACE_GLOBAL) at[c] = global_ring[at[c]];
    }
  }

  // 4. Write a sum that the host can check.
  T sum = 0;
#pragma unroll
  for (uint c = 0; c < CHAINS; ++c) sum += at[c];
  sums[group_index() * THREADS + thread] = sum;
}

}  // namespace kernels::lessons
