// Gather, a thread an index.
// Remains: each thread waits for one load, and then for a second that depends on it.
// Instances: <u32|u64, 1|2>
#include "common/indices.cuh"

namespace kernels::gather {

template <class T, uint INDEX_WORDS>
__global__ void direct(const T* values, const uint* indices, T* result, uint* refused, IndexedParams p) {
  const uint i = group_index() * INDEXED_THREADS + threadIdx.x;
  if (i >= p.count) return;

  // 1. Read the index, and report one that is out of range.
  const uint64_t index = INDEX_WORDS == 1 ? indices[i] : join(indices[2 * i], indices[2 * i + 1]);
  if (index >= p.limit) atomicOr(&refused[0], 1);

  // 2. Fetch its value.
  result[i] = index < p.limit ? values[uint(index)] : T(0);
}

}  // namespace kernels::gather
