// Two ways to put the records in the slots in order: swaps between neighbours if they nearly are, or else a merge sort.
#ifndef TWINBENCH_SORT_ORDER_CUH
#define TWINBENCH_SORT_ORDER_CUH

#include "sort/slots.cuh"

namespace kernels {

__shared__ uint failed_attempt;

template <uint THREADS, uint ITEMS, uint WORDS>
struct Order : Slots<THREADS, ITEMS, WORDS> {
  using Base = Slots<THREADS, ITEMS, WORDS>;
  using Base::staged, Base::record_in, Base::TILE, Base::VECTORS, Base::PLANE;

  uint attempt;  // counts the calls of `swap_neighbours`
  Vector<uint> own_records[ITEMS];

  // The halos get the least and the greatest record.
  __device__ void open_slots() {
    attempt = 0;
    if (threadIdx.x == 0) failed_attempt = 0;
    if (threadIdx.x < WORDS * HALO) {
      const uint at = threadIdx.x / HALO * PLANE + threadIdx.x % HALO;
      staged[at] = splat(0);
      staged[at + HALO + TILE / 4] = splat(~0u);
    }
  }

  __device__ bool is_less(Vector<uint> a, Vector<uint> b) {
    if (WORDS == 1) return a[0] < b[0];
    const bool is_lower = (uint64_t(a[1]) << 32 | a[0]) < (uint64_t(b[1]) << 32 | b[0]);
    return WORDS > 2 && a[2] != b[2] ? a[2] < b[2] : is_lower;
  }

  __device__ void order_pair(Vector<uint>& a, Vector<uint>& b) {
    Vector<uint> least = is_less(b, a) ? b : a;
    Vector<uint> greatest = is_less(b, a) ? a : b;
    if (WORDS == 1) {
      least[0] = min(a[0], b[0]);
      greatest[0] = max(a[0], b[0]);
    }
    a = least;
    b = greatest;
  }

  // Whether any of the thread's slots lies below `end`.
  __device__ bool takes_part(uint end) { return end == TILE || threadIdx.x * ITEMS < end; }

  __device__ void put_own_records() {
#pragma unroll
    for (uint v = 0; v < WORDS * VECTORS; ++v) {
      Vector<uint> four;
#pragma unroll
      for (uint e = 0; e < 4; ++e) four[e] = own_records[v % VECTORS * 4 + e][v / VECTORS];
      staged[v / VECTORS * PLANE + HALO + threadIdx.x * VECTORS + v % VECTORS] = four;
    }
  }

  // Rounds of odd-even transposition, which order any bin of up to SWAP_ROUNDS records. A thread works on its own slots
  // and a halo, in which one more on each side goes stale with each round. Returns whether the tile is now in order.
  __device__ bool swap_neighbours(uint end) {
    constexpr uint WIDTH = ITEMS + 2 * SWAP_ROUNDS;
    const uint own = takes_part(end) ? threadIdx.x * VECTORS : 0;
    Vector<uint> x[WIDTH];
#pragma unroll
    for (uint i = 0; i < WIDTH; ++i) x[i] = splat(0);
#pragma unroll
    for (uint v = 0; v < WORDS * WIDTH / 4; ++v) {
      const Vector<uint> four = staged[4 * v / WIDTH * PLANE + own + v % (WIDTH / 4)];
#pragma unroll
      for (uint e = 0; e < 4; ++e) x[4 * v % WIDTH + e][4 * v / WIDTH] = four[e];
    }
    __syncthreads();
    ++attempt;
    if (takes_part(end)) {
#pragma unroll
      for (uint stale = 0; stale < SWAP_ROUNDS; ++stale) {
#pragma unroll
        for (uint i = stale; i + 1 + stale < WIDTH; i += 2) order_pair(x[i], x[i + 1]);
      }
      // The last round has ordered every other pair.
      uint falls = 0;
#pragma unroll
      for (uint i = SWAP_ROUNDS; i < SWAP_ROUNDS + ITEMS; i += 2) falls |= uint(is_less(x[i + 1], x[i]));
      if (falls != 0) atomicMax(&failed_attempt, attempt);
#pragma unroll
      for (uint i = 0; i < ITEMS; ++i) own_records[i] = x[SWAP_ROUNDS + i];
      put_own_records();
    }
    __syncthreads();
    return failed_attempt != attempt;
  }

  __device__ void sort_own_records() {
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) own_records[i] = record_in(threadIdx.x * ITEMS + i);
#pragma unroll 1
    for (uint turn = 0; turn < ITEMS / 2; ++turn) {
#pragma unroll
      for (uint parity = 0; parity < 2; ++parity) {
#pragma unroll
        for (uint i = parity; i + 1 < ITEMS; i += 2) order_pair(own_records[i], own_records[i + 1]);
      }
    }
  }

  // Takes the thread's share of a merge of the sorted slots of `width` threads with those of the next `width`. It finds
  // by bisection how many of the records before its own come from the first half.
  __device__ void merge(uint width, uint end) {
    const uint first = (threadIdx.x & ~(2 * width - 1)) * ITEMS;
    const uint middle = min(first + width * ITEMS, end);
    const uint last = min(middle + width * ITEMS, end);
    const uint before = threadIdx.x * ITEMS - first;
    uint low = before - min(before, last - middle);
    for (uint high = min(before, middle - first); low < high;) {
      const uint probe = (low + high) / 2;
      const bool follows = is_less(record_in(middle + before - 1 - probe), record_in(first + probe));
      low = follows ? low : probe + 1;
      high = follows ? probe : high;
    }
    uint left = first + low;
    uint right = middle + before - low;
    Vector<uint> left_record = record_in(left);
    Vector<uint> right_record = record_in(right);
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      const bool left_wins = !is_less(right_record, left_record);
      const bool from_left = right >= last || (left < middle && left_wins);
      own_records[i] = from_left ? left_record : right_record;
      left += uint(from_left);
      right += uint(!from_left);
      const Vector<uint> next = record_in(from_left ? left : right);
      left_record = from_left ? next : left_record;
      right_record = from_left ? right_record : next;
    }
  }

  // Orders the slots below `end`, a multiple of ITEMS. The next SWAP_ROUNDS must hold the greatest record.
  // Swaps suffice unless many different keys share a bin. A merge sort takes as long on any records.
  __device__ void order_slots(uint end) {
#pragma unroll 1
    for (uint tries = 0; tries < SWAP_ATTEMPTS; ++tries) {
      if (swap_neighbours(end)) return;
    }
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i)
      own_records[i] = splat(0);  // or idle threads would keep the last tile's in registers
    if (takes_part(end)) {
      sort_own_records();
      put_own_records();
    }
    __syncthreads();
#pragma unroll 1
    for (uint width = 1; width * ITEMS < end; width *= 2) {
      if (takes_part(end)) merge(width, end);
      __syncthreads();
      if (takes_part(end)) put_own_records();
      __syncthreads();
    }
  }
};

}  // namespace kernels

#endif
