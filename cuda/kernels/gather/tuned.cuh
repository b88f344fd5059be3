// Gather, four indices at a time: they arrive in 16-byte loads, their values are fetched together, and leave in 16-byte
// stores. Removes: waiting for one value at a time. Remains: memory serves a whole sector for each scattered value.
// Instances: <u32|u64, 1|2, GATHER_THREADS, GATHER_VECTORS>
#include "common/indices.cuh"

namespace kernels::gather {

template <class T>
__device__ T fetch(uint64_t index, bool& stray, const T* values, uint64_t limit) {
  stray = stray || index >= limit;
  return index < limit ? values[index] : T(0);
}

template <class T, uint INDEX_WORDS, uint THREADS, uint VECTORS>
__global__ void __launch_bounds__(THREADS)
    tuned(const T* __restrict__ values, const uint* __restrict__ indices, T* __restrict__ result,
          uint* __restrict__ refused, const uint* counter, IndexedParams planned) {
  const IndexedParams p = with_live_count(counter, planned);
  constexpr uint ROW = THREADS * 4;
  constexpr uint TILE = ROW * VECTORS;
  bool stray = false;

  for (uint64_t first = uint64_t(group_index()) * TILE; first < p.count; first += uint64_t(group_count()) * TILE) {
    const uint valid = valid_in_tile(p.count, first, TILE);
    if (valid < TILE) {
      // 1. The last tile may be ragged, and goes an element at a time.
      for (uint i = threadIdx.x; i < valid; i += THREADS) {
        result[first + i] = fetch(load_index<INDEX_WORDS>(indices, first + i), stray, values, p.limit);
      }
    } else {
      // 2. Load every index, then every value, before using any.
      const uint64_t mine = first + threadIdx.x * 4;
      FourIndices picks[VECTORS];
      T x[VECTORS * 4];
#pragma unroll
      for (uint v = 0; v < VECTORS; ++v) picks[v] = load_indices<INDEX_WORDS>(indices, mine + v * ROW);
#pragma unroll
      for (uint i = 0; i < VECTORS * 4; ++i) x[i] = fetch(picks[i / 4][i % 4], stray, values, p.limit);

        // 3. Store whole vectors.
#pragma unroll
      for (uint i = 0; i < VECTORS * 4; i += VECTOR_SIZE<T>) {
        Vector<T> packed;
#pragma unroll
        for (uint e = 0; e < VECTOR_SIZE<T>; ++e) packed[e] = x[i + e];
        store_vector(result + mine, i / 4 * ROW + i % 4, packed);
      }
    }
  }

  // 4. Report an index that is out of range.
  if (stray) atomicOr(refused, 1);
}

}  // namespace kernels::gather
