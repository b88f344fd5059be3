// The indices of gather and scatter, which are INDEX_WORDS words wide.
#ifndef TWINBENCH_COMMON_INDICES_CUH
#define TWINBENCH_COMMON_INDICES_CUH

#include "common/pointers.cuh"
#include "params/indexed.h"

namespace kernels {

__device__ inline uint64_t join(uint low, uint high) { return low | uint64_t(high) << 32; }

template <uint INDEX_WORDS>
__device__ uint64_t load_index(const uint* indices, uint64_t i) {
  const uint* address = indices + i * INDEX_WORDS;
  if (INDEX_WORDS == 1) return *address;
  return *reinterpret_cast<const uint64_t*>(address);
}

struct FourIndices {
  uint64_t elements[4];
  __device__ uint64_t operator[](uint i) const { return elements[i]; }
};

// The four indices from `i` on, which is a multiple of four.
template <uint INDEX_WORDS>
__device__ FourIndices load_indices(const uint* indices, uint64_t i) {
  const uint* address = indices + i * INDEX_WORDS;
  const Vector<uint> a = load_vector(address, 0);
  if (INDEX_WORDS == 1) return {{a[0], a[1], a[2], a[3]}};
  const Vector<uint> b = load_vector(address, 4);
  return {{join(a[0], a[1]), join(a[2], a[3]), join(b[0], b[1]), join(b[2], b[3])}};
}

// Differs: CUDA's atomics know `unsigned long long`, which is not the same type as `uint64_t`.
__device__ inline void atomic_add(uint* target, uint x) { atomicAdd(target, x); }
__device__ inline void atomic_add(uint64_t* target, uint64_t x) {
  atomicAdd(reinterpret_cast<unsigned long long*>(target), x);
}

}  // namespace kernels

#endif
