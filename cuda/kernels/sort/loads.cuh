// Loads a thread's share of a tile, a row of its subgroup's stretch at a time. The pointers are to its first item,
// which is number `own` in the tile. A ragged tile is filled up with the greatest key.
#ifndef TWINBENCH_SORT_LOADS_CUH
#define TWINBENCH_SORT_LOADS_CUH

#include "common/pointers.cuh"
#include "common/subgroup.cuh"

namespace kernels {

template <class T, uint THREADS, uint ITEMS, uint VALUE_WORDS>
struct Loads {
  T ahead[ITEMS];        // the thread's keys from the next tile
  uint words[2][ITEMS];  // of each key's value

  __device__ void load_keys(const T* source, uint own, uint valid) {
    if (valid >= THREADS * ITEMS) {
#pragma unroll
      for (uint i = 0; i < ITEMS; ++i) ahead[i] = source[i * SUBGROUP_WIDTH];
      return;
    }
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      ahead[i] = ~T(0);
      if (own + i * SUBGROUP_WIDTH < valid) ahead[i] = source[i * SUBGROUP_WIDTH];
    }
  }

  __device__ void fetch_value(const uint* values, uint i) {
    if (VALUE_WORDS == 1) words[0][i] = values[i * SUBGROUP_WIDTH];
    if (VALUE_WORDS != 2) return;
    const uint2 both = load_two_words(values, i * SUBGROUP_WIDTH);
    words[0][i] = both.x;
    words[1][i] = both.y;
  }

  __device__ void load_values(const uint* values, uint own, uint valid) {
    if (valid >= THREADS * ITEMS) {
#pragma unroll
      for (uint i = 0; i < ITEMS; ++i) fetch_value(values, i);
      return;
    }
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      words[0][i] = words[1][i] = 0;
      if (own + i * SUBGROUP_WIDTH < valid) fetch_value(values, i);
    }
  }
};

}  // namespace kernels

#endif
