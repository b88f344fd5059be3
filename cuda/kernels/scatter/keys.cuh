// Float scatter, first step: turns indices into 32-bit sort keys. One that is out of range becomes the limit itself.
// Instances: <u32, 1|2>
#include "common/indices.cuh"

namespace kernels::scatter {

template <class T, uint INDEX_WORDS>
__global__ void keys(const uint* __restrict__ indices, T* __restrict__ keys, uint* refused, const uint* counter,
                     IndexedParams planned) {
  const IndexedParams p = with_live_count(counter, planned);
  // 1. Narrow each index, and report one that is out of range.
  for (uint i = group_index() * INDEXED_THREADS + threadIdx.x; i < p.count; i += group_count() * INDEXED_THREADS) {
    const uint64_t index = load_index<INDEX_WORDS>(indices, i);
    if (index >= p.limit) atomicOr(refused, 1);
    keys[i] = T(min(index, p.limit));
  }
}

}  // namespace kernels::scatter
