// Sorts a tile in shared memory. Its keys are dealt out to about as many bins by value, which leaves each key a few
// slots from its own, and `order_slots` does the rest. The caller fills the bins, since it knows where the keys come
// from. What is sorted is a word: the key's distance from the tile's least possible key. With values, the key's index
// in the tile lies below that, which keeps the sort stable and tells where the value is. BY_VALUE, the word is the key.
#ifndef TWINBENCH_SORT_BINS_CUH
#define TWINBENCH_SORT_BINS_CUH

#include "sort/order.cuh"

namespace kernels {

template <class T, uint THREADS, uint ITEMS, uint VALUE_WORDS, uint BY_VALUE>
struct Bins : Order<THREADS, ITEMS, 1> {
  using Base = Order<THREADS, ITEMS, 1>;
  using Base::staged, Base::slot, Base::set_slot, Base::TILE, Base::VECTORS;

  // For keys, which start at the slot that matches their place in a sector.
  static constexpr uint ROOM = TILE - SECTOR_KEYS;
  // Each lane has one more, for the words that are no keys of this tile.
  static constexpr uint BINS = TILE - SUBGROUP_WIDTH;
  static constexpr uint INDEX_BITS = VALUE_WORDS == 0 ? 0 : 13;

  uint words[ITEMS];
  uint ranks[ITEMS];  // within the bin in the high half, and the bin in the low half
  uint values[ITEMS];

  // What is written for a word. A descending sort orders `inverted` keys, so their distances count downwards.
  __device__ T key_of(T base, uint inverted, uint word) {
    return BY_VALUE != 0 ? from_sort_order(word ^ inverted) : (base ^ inverted) + (word >> INDEX_BITS) * (inverted | 1);
  }

  __device__ void stage_words(uint offset) {
    uint places[ITEMS];
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) places[i] = slot(ranks[i] % 65536) + (ranks[i] >> 16);
    __syncthreads();
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) set_slot(places[i], words[i]);
    if (threadIdx.x < offset) set_slot(threadIdx.x, 0);
    __syncthreads();
  }

  // Writes `size` keys from `begin` on: whole vectors, and by the first eight threads the words at the two ends.
  __device__ void write_tile(T* sorted, uint* sorted_values, uint begin, T base, uint inverted, uint size) {
    const uint thread = threadIdx.x;
    const uint offset = begin % SECTOR_KEYS;
    const uint stop = offset + size;
    const uint first_whole = (offset + 3) / 4 * 4;
    const uint last_whole = max(stop / 4 * 4, first_whole);
    const uint edge = thread < 4 ? offset + thread : last_whole + thread % 4;
    const bool has_edge = thread < 8 && edge < (thread < 4 ? min(first_whole, stop) : stop);
    const uint edge_word = slot(edge);
    T* keys_to = sorted + (begin - offset);
    Vector<T> fours[VECTORS];
#pragma unroll
    for (uint v = 0; v < VECTORS; ++v) fours[v] = staged[HALO + v * THREADS + thread];
#pragma unroll
    for (uint v = 0; v < VECTORS; ++v) {
      const uint at = 4 * (v * THREADS + thread);
      Vector<T> four;
#pragma unroll
      for (uint e = 0; e < 4; ++e) four[e] = key_of(base, inverted, fours[v][e]);
      if (at >= first_whole && at < last_whole) store_vector(keys_to, at, four);
    }
    if (has_edge) keys_to[edge] = key_of(base, inverted, edge_word);
    __syncthreads();
    if (VALUE_WORDS == 0) return;

    uint* values_to = sorted_values + (begin - offset);
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) set_slot(i * THREADS + thread, values[i]);
    __syncthreads();
#pragma unroll
    for (uint v = 0; v < VECTORS; ++v) {
      const uint at = 4 * (v * THREADS + thread);
      Vector<T> four;
#pragma unroll
      for (uint e = 0; e < 4; ++e) four[e] = slot(min(fours[v][e] % (1u << INDEX_BITS), TILE - 1));
      if (at >= first_whole && at < last_whole) store_vector(values_to, at, four);
    }
    if (has_edge) values_to[edge] = slot(edge_word % (1u << INDEX_BITS));
    __syncthreads();
  }
};

}  // namespace kernels

#endif
