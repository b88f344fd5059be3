// The second launch of the sample sort. Evenly spaced keys of the sorted sample are splitters, and the keys between two
// of them are an interval. A workgroup groups a tile by interval, in its own place, and notes where each piece lies.
// Removes: counts over the whole array, and the launches that they take. Remains: a bisection for each key.
// Instances: <u32|u64, DEAL_THREADS, DEAL_ITEMS, 0>
// Instances: <u32, DEAL_THREADS, DEAL_ITEMS, 1>
// Instances: <u64, DEAL_THREADS, DEAL_WIDE_PAIR_ITEMS, 1>
#include "sort/codes.cuh"
#include "sort/tallies.cuh"

namespace kernels::sort {

template <class T, uint THREADS, uint ITEMS, uint TAGGED>
__global__ void __launch_bounds__(THREADS, 1024 / THREADS)
    deal_tiles(const T* __restrict__ given, const T* __restrict__ drawn, const uint* __restrict__ drawn_origins,
               T* __restrict__ dealt, uint* __restrict__ dealt_origins, uint* __restrict__ pieces, const uint* counter,
               SmallSortParams planned) {
  const SmallSortParams p = with_live_count(counter, planned);

  // A binary tree in which node k has the children 2k and 2k + 1, so that the nodes of a level lie in different banks.
  __shared__ T splitters[THREADS];
  __shared__ uint splitter_origins[THREADS];
  __shared__ T staged[THREADS * ITEMS];
  __shared__ uint staged_origins[TAGGED * THREADS * ITEMS + 1];

  const auto interval_of = [&](T code, uint origin) -> uint {
    uint node = 1;
#pragma unroll
    for (uint level = 2; level <= THREADS; level *= 2) {
      if (level > p.intervals) break;
      const T splitter = splitters[node];
      node = 2 * node + uint(splitter < code || (splitter == code && splitter_origins[node] < origin));
    }
    return node - p.intervals;
  };

  const uint thread = threadIdx.x;
  const uint first = group_index() * p.tile;
  const uint valid = valid_in_tile(p.count, first, p.tile);
  if (valid == 0) return;

  // 1. Load the tile and the splitters.
  T codes[ITEMS];
#pragma unroll
  for (uint i = 0; i < ITEMS; ++i) codes[i] = given[first + min(i * THREADS + thread, valid - 1)];
  const uint node = max(thread % p.intervals, 1u);
  const uint draw = ((2 * node + 1) * p.draws >> (31 - __clz(node) + 1)) - p.draws;
  const uint origin = drawn_origins[draw];
  splitters[thread] = encode(p, drawn[draw], origin);
  splitter_origins[thread] = origin;
  clear_tallies<THREADS>();
  __syncthreads();

  // 2. Count the keys of each interval. It has four tallies, since atomics on one queue up if the keys are in order.
  uint tickets[ITEMS];
#pragma unroll
  for (uint i = 0; i < ITEMS; ++i) {
    if (i * THREADS + thread >= valid) break;
    const uint at = first + i * THREADS + thread;
    codes[i] = encode(p, codes[i], at);
    tickets[i] = take_ticket<THREADS>(4 * interval_of(codes[i], at) + thread % 4);
  }
  __syncthreads();
  sum_tallies<THREADS>();
  __syncthreads();

  // 3. Note each piece's start in the low half of a word, and its length in the high half.
  const uint start = tally<THREADS>(4 * thread);
  const uint length = tally<THREADS>(4 * thread + 4) - start;
  if (thread < p.intervals) pieces[group_index() * p.intervals + thread] = length << 16 | start;

    // 4. Group the keys in shared memory, and write them.
#pragma unroll
  for (uint i = 0; i < ITEMS; ++i) {
    if (i * THREADS + thread >= valid) break;
    const uint place = place_of<THREADS>(tickets[i]);
    staged[place] = codes[i];
    if (TAGGED != 0) staged_origins[place] = first + i * THREADS + thread;
  }
  __syncthreads();
  for (uint slot = thread; slot < valid; slot += THREADS) {
    dealt[first + slot] = staged[slot];
    if (TAGGED != 0) dealt_origins[first + slot] = staged_origins[slot];
  }
}

}  // namespace kernels::sort
