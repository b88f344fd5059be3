// The shared memory of `finish_buckets`, and two ways to put it in order. There is a slot for each key of a tile, which
// first serves as a bin's counter. Each thread owns ITEMS slots in a row.
#ifndef TWINBENCH_SORT_SLOTS_CUH
#define TWINBENCH_SORT_SLOTS_CUH

#include "sort/passes.cuh"

namespace kernels {

// Beyond either end of the slots lie SWAP_ROUNDS more, which hold the least and the greatest word.
constexpr uint HALO = SWAP_ROUNDS / 4;

__shared__ uint failed_attempt;

template <uint THREADS, uint ITEMS>
struct Slots {
  static constexpr uint TILE = THREADS * ITEMS;
  static constexpr uint VECTORS = ITEMS / 4;

  Vector<uint>* staged;
  uint attempt;  // counts the calls of `swap_neighbours`
  uint own_words[ITEMS];

  __device__ uint& slot(uint i) { return reinterpret_cast<uint*>(staged + HALO)[i]; }
  __device__ void set_slot(uint i, uint word) { slot(i) = word; }
  __device__ uint add_to_slot(uint i, uint amount) { return atomicAdd(&slot(i), amount); }

  __device__ void open_slots() {
    attempt = 0;
    if (threadIdx.x == 0) failed_attempt = 0;
    if (threadIdx.x < HALO) {
      staged[threadIdx.x] = splat(0);
      staged[HALO + TILE / 4 + threadIdx.x] = splat(~0u);
    }
  }

  __device__ void put_own_words() {
#pragma unroll
    for (uint v = 0; v < VECTORS; ++v) {
      Vector<uint> four;
#pragma unroll
      for (uint e = 0; e < 4; ++e) four[e] = own_words[4 * v + e];
      staged[HALO + threadIdx.x * VECTORS + v] = four;
    }
    __syncthreads();
  }

  // Rounds of odd-even transposition, which order any bin of up to SWAP_ROUNDS words. A thread works on its own slots
  // and a halo, in which one more word on each side goes stale with each round. Returns whether the tile is now in
  // order.
  __device__ bool swap_neighbours() {
    constexpr uint WIDTH = ITEMS + 2 * SWAP_ROUNDS;
    uint x[WIDTH];
#pragma unroll
    for (uint v = 0; v < WIDTH / 4; ++v) {
      const Vector<uint> four = staged[threadIdx.x * VECTORS + v];
#pragma unroll
      for (uint e = 0; e < 4; ++e) x[4 * v + e] = four[e];
    }
    __syncthreads();
#pragma unroll
    for (uint stale = 0; stale < SWAP_ROUNDS; ++stale) {
#pragma unroll
      for (uint i = stale; i + 1 + stale < WIDTH; i += 2) {
        const uint least = min(x[i], x[i + 1]);
        x[i + 1] = max(x[i], x[i + 1]);
        x[i] = least;
      }
    }
    // The last round has ordered every other pair.
    uint falls = 0;
#pragma unroll
    for (uint i = SWAP_ROUNDS; i < SWAP_ROUNDS + ITEMS; i += 2) falls |= uint(x[i] > x[i + 1]);
    ++attempt;
    if (falls != 0) atomicMax(&failed_attempt, attempt);
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) own_words[i] = x[SWAP_ROUNDS + i];
    put_own_words();
    return failed_attempt != attempt;
  }

  // Merges the sorted slots of `width` threads with those of the next `width`. A thread finds by bisection how many of
  // the words before its own come from the first half.
  __device__ void merge(uint width) {
    const uint first = (threadIdx.x & ~(2 * width - 1)) * ITEMS;
    const uint middle = min(first + width * ITEMS, TILE);
    const uint last = min(middle + width * ITEMS, TILE);
    const uint before = threadIdx.x * ITEMS - first;
    uint low = before - min(before, last - middle);
    for (uint high = min(before, middle - first); low < high;) {
      const uint probe = (low + high) / 2;
      const bool precedes = slot(first + probe) <= slot(middle + before - 1 - probe);
      low = precedes ? probe + 1 : low;
      high = precedes ? high : probe;
    }
    uint left = first + low;
    uint right = middle + before - low;
    uint left_word = slot(left);
    uint right_word = slot(right);
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      const bool from_left = right >= last || (left < middle && left_word <= right_word);
      own_words[i] = from_left ? left_word : right_word;
      left += uint(from_left);
      right += uint(!from_left);
      const uint next_word = slot(from_left ? left : right);
      left_word = from_left ? next_word : left_word;
      right_word = from_left ? right_word : next_word;
    }
    __syncthreads();
    put_own_words();
  }

  // Swaps suffice unless many different keys share a bin. A merge sort takes as long on any words.
  __device__ void order_slots() {
#pragma unroll 1
    for (uint tries = 0; tries < SWAP_ATTEMPTS; ++tries) {
      if (swap_neighbours()) return;
    }
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) own_words[i] = slot(threadIdx.x * ITEMS + i);
#pragma unroll 1
    for (uint turn = 0; turn < ITEMS / 2; ++turn) {
#pragma unroll
      for (uint parity = 0; parity < 2; ++parity) {
#pragma unroll
        for (uint i = parity; i + 1 < ITEMS; i += 2) {
          const uint least = min(own_words[i], own_words[i + 1]);
          own_words[i + 1] = max(own_words[i], own_words[i + 1]);
          own_words[i] = least;
        }
      }
    }
    put_own_words();
#pragma unroll 1
    for (uint width = 1; width < THREADS; width *= 2) merge(width);
  }
};

}  // namespace kernels

#endif
