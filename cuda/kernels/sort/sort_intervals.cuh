// The last launch of the sample sort. A workgroup gathers one interval's pieces from all the tiles, sorts them in
// shared memory, and writes the keys and their values. An interval that is too long for that is sorted a batch at a
// time, and each key then adds up its places in all the batches. Removes: two launches for each byte of a key. Remains:
// the wait for the longest interval.
// Instances: <u32, INTERVAL_THREADS, INTERVAL_ITEMS, 0>
// Instances: <u64, INTERVAL_THREADS, INTERVAL_WIDE_ITEMS, 0>
// Instances: <u32, INTERVAL_THREADS, INTERVAL_WIDE_ITEMS, 1>
// Instances: <u64, INTERVAL_THREADS, INTERVAL_WIDE_PAIR_ITEMS, 1>
#include "sort/batch.cuh"

namespace kernels::sort {

// Where each tile's piece starts within the interval, and what to add to that for its place among the dealt keys.
template <uint THREADS>
__shared__ uint piece_starts[THREADS + 1];
template <uint THREADS>
__shared__ uint piece_shifts[THREADS];

// One thread's state, which GLSL keeps in globals.
template <class T, uint THREADS, uint ITEMS, uint TAGGED>
struct Interval : Batch<T, THREADS, ITEMS, TAGGED> {
  using Base = Batch<T, THREADS, ITEMS, TAGGED>;
  using Base::held, Base::codes, Base::origins, Base::places, Base::ROOM;
  using Base::slot_of, Base::bisect, Base::put, Base::sort_batch;

  const T* given;
  T* dealt;
  uint* dealt_origins;
  const uint* pieces;
  T* sorted;
  const uint* given_values;
  uint* sorted_values;
  SmallSortParams p;

  uint begin;  // of the interval among the sorted keys
  uint size;
  uint loaded;  // where the batch that the threads hold starts within it

  __device__ void find_pieces() {
    const uint thread = threadIdx.x;
    const uint piece = thread * p.tile < p.count ? pieces[thread * p.intervals + group_index()] : 0;
    const uint start = workgroup_exclusive_sum<THREADS>(piece >> 16);
    piece_starts<THREADS>[thread] = start;
    piece_shifts<THREADS>[thread] = thread * p.tile + piece % 65536 - start;
    if (thread == THREADS - 1) piece_starts<THREADS>[THREADS] = start + (piece >> 16);
    __syncthreads();
    size = piece_starts<THREADS>[THREADS];
    begin = workgroup_sum<THREADS>(piece % 65536);
  }

  __device__ uint locate(uint at) {
    uint tile = 0;
#pragma unroll
    for (uint step = THREADS / 2; step != 0; step /= 2) tile += piece_starts<THREADS>[tile + step] <= at ? step : 0;
    return at + piece_shifts<THREADS>[tile];
  }

  __device__ void load_batch(uint first) {
    if (first == loaded) return;
    loaded = first;
    held = min(size - first, ROOM);
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      if (slot_of(i) >= held) break;
      const uint at = locate(first + slot_of(i));
      codes[i] = dealt[at];
      origins[i] = TAGGED != 0 ? dealt_origins[at] : 0;
    }
  }

  // Each thread reads back only what it has written itself, so this needs no fence.
  __device__ void store_batch() {
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      if (slot_of(i) >= held) break;
      const uint at = locate(loaded + slot_of(i));
      dealt[at] = codes[i];
      if (TAGGED != 0) dealt_origins[at] = origins[i];
    }
  }

  // Adds the keys of the `other` batch that come before each of the `own` batch.
  __device__ void count_rivals(uint own, uint other) {
    load_batch(other);
    const uint rivals = held;
    __syncthreads();
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      if (slot_of(i) < held) put(i, slot_of(i));
    }
    __syncthreads();
    load_batch(own);
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      if (slot_of(i) >= held) break;
      places[i] += bisect(0, rivals, codes[i], TAGGED != 0 ? origins[i] : other < own ? ROOM : 0);
    }
  }

  __device__ void write_batch() {
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      if (slot_of(i) < held) sorted[places[i]] = decode(p, given, codes[i], origins[i]);
    }
    for (uint word = 0; word < TAGGED * p.value_words; ++word) {
      uint values[ITEMS];
#pragma unroll
      for (uint i = 0; i < ITEMS; ++i)
        values[i] = given_values[(slot_of(i) < held ? origins[i] : 0) * p.value_words + word];
#pragma unroll
      for (uint i = 0; i < ITEMS; ++i) {
        if (slot_of(i) < held) sorted_values[places[i] * p.value_words + word] = values[i];
      }
    }
  }

  __device__ void sort_interval() {
    if (group_index() >= p.intervals) return;

    // 1. Find the pieces, and sort each batch.
    find_pieces();
    loaded = size;
#pragma unroll 1
    for (uint first = 0; first < size; first += ROOM) {
      load_batch(first);
      sort_batch();
      if (size > ROOM) store_batch();
    }

    // 2. Place the keys of each batch among those of the others, and write them.
#pragma unroll 1
    for (uint own = 0; own < size; own += ROOM) {
#pragma unroll
      for (uint i = 0; i < ITEMS; ++i) places[i] = begin + slot_of(i);
#pragma unroll 1
      for (uint other = 0; other < size; other += ROOM) {
        if (other != own) count_rivals(own, other);
      }
      write_batch();
    }
  }
};

// Differs: the arguments reach the phases through a struct.
template <class T, uint THREADS, uint ITEMS, uint TAGGED>
__global__ void __launch_bounds__(THREADS, 1024 / THREADS)
    sort_intervals(const T* given, T* dealt, uint* dealt_origins, const uint* pieces, T* sorted,
                   const uint* given_values, uint* sorted_values, const uint* counter, SmallSortParams planned) {
  Interval<T, THREADS, ITEMS, TAGGED>{
      {}, given, dealt, dealt_origins, pieces, sorted, given_values, sorted_values, with_live_count(counter, planned)}
      .sort_interval();
}

}  // namespace kernels::sort
