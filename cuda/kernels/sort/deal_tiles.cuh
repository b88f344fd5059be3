// The second launch of the sample sort. Evenly spaced keys of the sorted sample are splitters, and the keys between two
// of them are an interval. A workgroup groups a tile by interval, in its own place, and notes where each piece lies.
// Removes: counts over the whole array, and the launches that they take. Remains: a bisection for each key.
// Instances: <u32|u64, DEAL_THREADS, 2|4, 0|1>
// Instances: <u32|u64, DEAL_THREADS, 8, 0>
// Instances: <u32, DEAL_THREADS, 16, 0>
// Instances: <u32, DEAL_THREADS, 8, 1>
#include "sort/codes.cuh"
#include "sort/slots.cuh"

namespace kernels::sort {

// A binary tree in which node k has the children 2k and 2k + 1, so that the nodes of a level lie in different banks.
// A code goes to the right of those that are less.
template <class T, uint THREADS>
__shared__ T splitters[THREADS];
__shared__ uint interval_of_least;

template <class T, uint THREADS, uint KEYS>
__shared__ T grouped[THREADS * KEYS];
template <uint THREADS, uint KEYS, uint TAGGED>
__shared__ uint grouped_origins[TAGGED * THREADS * KEYS + 1];

// One thread's state, which GLSL keeps in globals.
// An interval has four bins, since atomics on one would queue up if the keys were in order.
template <class T, uint THREADS, uint KEYS, uint TAGGED>
struct Deal : Slots<THREADS, 4, 1> {
  using Base = Slots<THREADS, 4, 1>;
  using Base::slot, Base::add_to_slot, Base::clear_bins, Base::lay_out_bins;

  const T* given;
  const T* drawn;
  const uint* drawn_origins;
  T* dealt;
  uint* dealt_origins;
  uint* pieces;
  SmallSortParams p;

  // Codes that equal a splitter's go to its right if it was drawn from an earlier tile. That shares them out between
  // the intervals, and keeps them in the order of their origins. So the splitter counts as one less, unless that would
  // wrap. Without tags, a key that several splitters have goes only between them, where it needs no sorting.
  __device__ void load_splitters(uint first) {
    const uint node = max(threadIdx.x % p.intervals, 1u);
    const uint interval = ((2 * node + 1) * p.intervals >> (31 - __clz(node) + 1)) - p.intervals;
    const uint origin = drawn_origins[interval * (p.draws / p.intervals)];
    const T code = encode(p, splitter_key(p, drawn, interval), origin);
    const bool ends_pure = TAGGED == 0 && is_pure(p, drawn, interval - 1);
    const bool starts_pure = TAGGED == 0 && is_pure(p, drawn, interval);
    const bool goes_right = ends_pure == starts_pure ? origin < first : starts_pure;
    splitters<T, THREADS>[threadIdx.x] = code - T(goes_right && code != 0);
    if (threadIdx.x == 0) interval_of_least = 0;
    clear_bins();
    if (goes_right && code == 0) atomicMax(&interval_of_least, interval);
    __syncthreads();
  }

  __device__ void deal_tile() {
    const uint thread = threadIdx.x;
    const uint first = group_index() * THREADS * KEYS;
    const uint valid = valid_in_tile(p.count, first, THREADS * KEYS);
    if (valid == 0) return;

    // 1. Load the tile and the splitters.
    T codes[KEYS];
#pragma unroll
    for (uint i = 0; i < KEYS; ++i) codes[i] = given[first + min(i * THREADS + thread, valid - 1)];
    load_splitters(first);

    // 2. Take the keys down the tree.
    uint nodes[KEYS];
#pragma unroll
    for (uint i = 0; i < KEYS; ++i) {
      codes[i] = encode(p, codes[i], first + i * THREADS + thread);
      nodes[i] = 1;
    }
#pragma unroll 1
    for (uint level = 1; level < p.intervals; level *= 2) {
#pragma unroll
      for (uint i = 0; i < KEYS; ++i) nodes[i] = 2 * nodes[i] + uint(splitters<T, THREADS>[nodes[i]] < codes[i]);
    }

    // 3. Count them.
    const uint least = interval_of_least;
    uint bins[KEYS];
    uint ranks[KEYS];
#pragma unroll
    for (uint i = 0; i < KEYS; ++i) {
      bins[i] = 4 * max(nodes[i] - p.intervals, least) + thread % 4;
      ranks[i] = add_to_slot(bins[i], uint(i * THREADS + thread < valid));
    }
    __syncthreads();
    lay_out_bins(0);

    // 4. Note each piece's start in the low half of a word, and its length in the high half.
    const uint start = slot(4 * thread);
    const uint stop = thread + 1 < THREADS ? slot(4 * thread + 4) : valid;
    if (thread < p.intervals) pieces[group_index() * p.intervals + thread] = (stop - start) << 16 | start;

    // 5. Group the keys in shared memory, and write them.
    uint places[KEYS];
#pragma unroll
    for (uint i = 0; i < KEYS; ++i) places[i] = slot(bins[i]) + ranks[i];
#pragma unroll
    for (uint i = 0; i < KEYS; ++i) {
      const uint at = i * THREADS + thread;
      if (at < valid) grouped<T, THREADS, KEYS>[places[i]] = codes[i];
      if (at < valid && TAGGED != 0) grouped_origins<THREADS, KEYS, TAGGED>[places[i]] = first + at;
    }
    __syncthreads();
#pragma unroll
    for (uint i = 0; i < KEYS; ++i) {
      const uint at = i * THREADS + thread;
      if (at < valid) dealt[first + at] = grouped<T, THREADS, KEYS>[at];
      if (at < valid && TAGGED != 0) dealt_origins[first + at] = grouped_origins<THREADS, KEYS, TAGGED>[at];
    }
  }
};

// Differs: the arguments and the shared memory reach the phases through a struct.
template <class T, uint THREADS, uint KEYS, uint TAGGED>
__global__ void __launch_bounds__(THREADS, KEYS <= 8 ? 1024 / THREADS : 1)
    deal_tiles(const T* __restrict__ given, const T* __restrict__ drawn, const uint* __restrict__ drawn_origins,
               T* __restrict__ dealt, uint* __restrict__ dealt_origins, uint* __restrict__ pieces, const uint* counter,
               SmallSortParams planned) {
  using Thread = Deal<T, THREADS, KEYS, TAGGED>;
  __shared__ Vector<uint> staged[Thread::PLANE];
  Thread{{staged}, given, drawn, drawn_origins, dealt, dealt_origins, pieces, with_live_count(counter, planned)}
      .deal_tile();
}

}  // namespace kernels::sort
