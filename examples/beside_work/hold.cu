// Holds its place on a multiprocessor for a while, and uses little else. hold.comp is its twin.
#include "hold.hpp"

namespace {

__global__ void hold(uint32_t* words, uint32_t rounds) {
  uint32_t* const own = words + blockIdx.x * size_t{words_apart};
  uint32_t seen = 0;
  // Each atomic waits for the one before.
  for (uint32_t round = 0; threadIdx.x == 0 && round < rounds; ++round) seen = atomicExch(own, seen + 1);
  __syncthreads();
  if (threadIdx.x == blockDim.x - 1) own[1] = own[0];
}

}  // namespace

const void* hold_in_cuda() { return reinterpret_cast<const void*>(hold); }
