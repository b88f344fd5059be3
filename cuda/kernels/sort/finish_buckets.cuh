// Follows the two passes over the top 16 varying bits. A workgroup takes a run of buckets, as many at a time as fit a
// tile, and orders them in shared memory. It deals the keys out to about as many bins by value, which leaves each key a
// few slots from its own, and then swaps neighbours in registers. A tile that stays out of order is merge sorted.
// At a bucket that is larger than a tile, the workgroup leaves the rest of its run to a launch with larger tiles. The
// last launch sorts such a bucket the slow way.
// What is sorted is a word: the key's distance from the tile's least possible key. With values, the key's index in the
// tile lies below that, which keeps the sort stable and tells where the value is. BY_VALUE, the word is the key.
// Removes: two reads and a write of the keys for each of two passes. Remains: bank conflicts between random bins.
// Instances: <u32, FINISH_THREADS|FINISH_LARGE_THREADS, FINISH_ITEMS, 0, 0|1>
// Instances: <u32, FINISH_THREADS|FINISH_LARGE_THREADS, FINISH_ITEMS, 1, 0>
#include "sort/buckets.cuh"
#include "sort/stretch.cuh"

namespace kernels::sort {

// One thread's state, which GLSL keeps in globals.
// ITEMS is 4 times an odd number, so that neighbouring threads' vectors lie in other banks.
template <class T, uint THREADS, uint ITEMS, uint VALUE_WORDS, uint BY_VALUE>
struct Finish : Stretch<T, THREADS, ITEMS, VALUE_WORDS> {
  using Base = Stretch<T, THREADS, ITEMS, VALUE_WORDS>;
  using Base::sorted, Base::spare, Base::sorted_values, Base::spare_values, Base::sort_stretch;
  using Base::staged, Base::slot, Base::set_slot, Base::add_to_slot, Base::open_slots, Base::order_slots;
  using Base::TILE, Base::VECTORS;

  static constexpr uint ROOM =
      TILE - SECTOR_KEYS;  // for keys, which start at the slot that matches their place in a sector
  static constexpr uint BINS =
      TILE - SUBGROUP_WIDTH;  // each lane has one more, for the keys that belong to other tiles
  static constexpr uint INDEX_BITS = VALUE_WORDS == 0 ? 0 : 13;

  const uint* state;
  uint* bounds;
  BucketParams p;

  uint begin;  // of the keys in the run that are not yet sorted
  uint end;
  Ruler ruler;
  T ahead[ITEMS];  // a window that holds the next tile
  T first_key;     // of the next tile
  T fence_key;     // the first that cannot fit it, or else the run's last
  uint words[ITEMS];
  uint ranks[ITEMS];  // within the bin in the high half, and the bin in the low half
  uint values[ITEMS];

  // A window lies wholly within the run, so the last one starts before its tile.
  __device__ uint window_of(uint first) { return min(first, end - TILE); }

  __device__ void load_ahead(uint first) {
    const uint* window = spare + (window_of(first) + threadIdx.x);
    first_key = spare[min(first, end - 1)];
    fence_key = spare[min(first + ROOM, end - 1)];
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) ahead[i] = window[i * THREADS];
  }

  // What is written for a word.
  __device__ T key_of(T base, uint word) { return BY_VALUE != 0 ? from_sort_order(word) : base + (word >> INDEX_BITS); }

  // The positions of the tile's keys lie from `base` to `span` above it. Signed ones do too, as unsigned numbers wrap.
  __device__ void count_bins(T base, T span) {
#pragma unroll
    for (uint v = 0; v < VECTORS; ++v) staged[HALO + v * THREADS + threadIdx.x] = splat(0);
    __syncthreads();
    const uint scale = ~0u / span;
    // The bins of floats reach a little beyond the buckets, whose edges are rounded.
    const float lowest = value_of(ruler.least) + (float(base >> 16) - 0.52f) / ruler.scale;
    const float bins_per_unit = float(BINS) * ruler.scale / (float(span >> 16) + 1.04f);
    // This is 1. Where NVIDIA's Vulkan driver knows that all lanes add the same, it branches around every atomic.
    const uint one = uint(threadIdx.x < p.count);
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      const uint distance = position_of(BY_VALUE != 0, ruler, ahead[i]) - base;
      const uint index = VALUE_WORDS != 0 ? i * THREADS + threadIdx.x : 0;
      const float steps = min(max((value_on(ruler, ahead[i]) - lowest) * bins_per_unit, 0.0f), float(BINS - 1));
      const uint own_bin = BY_VALUE != 0 ? uint(steps) : high_product(distance * scale, BINS);
      const uint bin = distance <= span ? own_bin : BINS + lane_index();
      words[i] = distance > span ? ~0u : BY_VALUE != 0 ? ahead[i] : (distance << INDEX_BITS) + index;
      ranks[i] = add_to_slot(bin, one) * 65536 + bin;
    }
    __syncthreads();
  }

  // Turns each bin's count into its first slot. Returns the number of keys in the tile.
  __device__ uint lay_out_bins(uint offset) {
    const uint own = HALO + threadIdx.x * VECTORS;
    Vector<T> starts[VECTORS];
    uint own_sum = 0;
#pragma unroll
    for (uint v = 0; v < VECTORS; ++v) {
      const Vector<T> counts = staged[own + v];
#pragma unroll
      for (uint e = 0; e < 4; ++e) {
        starts[v][e] = own_sum;
        own_sum += counts[e];
      }
    }
    const uint start = offset + workgroup_exclusive_sum<THREADS>(own_sum);
#pragma unroll
    for (uint v = 0; v < VECTORS; ++v) {
#pragma unroll
      for (uint e = 0; e < 4; ++e) starts[v][e] += start;
      staged[own + v] = starts[v];
    }
    __syncthreads();
    return slot(BINS) - offset;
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

  // Writes the slots from `offset` to `stop`: whole vectors, and by the first eight threads the words at the two ends.
  __device__ void write_tile(T base, uint offset, uint stop) {
    const uint thread = threadIdx.x;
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
      for (uint e = 0; e < 4; ++e) four[e] = key_of(base, fours[v][e]);
      if (at >= first_whole && at < last_whole) store_vector(keys_to, at, four);
    }
    if (has_edge) keys_to[edge] = key_of(base, edge_word);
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

  // Sorts tile after tile from `begin` on, up to the end or to a bucket that is too large.
  __device__ void sort_tiles(uint low_bits) {
    const T low_mask = (1u << low_bits) - 1;
    load_ahead(begin);
#pragma unroll 1
    while (begin < end) {
      // 1. The tile takes the buckets before that of the fence, unless all that are left fit.
      const T base = position_of(BY_VALUE != 0, ruler, first_key) & ~low_mask;
      const T fence = position_of(BY_VALUE != 0, ruler, fence_key) & ~low_mask;
      const T last_fitting = end - begin <= ROOM ? fence | low_mask : fence - 1;
      if (end - begin > ROOM && fence == base) return;

      // 2. Deal the keys out to bins.
      const uint offset = begin % SECTOR_KEYS;
      count_bins(base, min(last_fitting - base, ~0u >> INDEX_BITS));
      const uint size = lay_out_bins(offset);
      stage_words(offset);

      // 3. Start loading the values and the next tile, and order each bin.
      const uint* window = spare_values + (window_of(begin) + threadIdx.x);
#pragma unroll
      for (uint i = 0; i != ITEMS * VALUE_WORDS; ++i) values[i] = window[i * THREADS];
      load_ahead(begin + size);
      order_slots();

      // 4. Write the tile.
      write_tile(base, offset, offset + size);
      begin += size;
    }
  }

  __device__ void finish_run() {
    const uint run = group_index();
    if (run >= p.runs || !has_ties_left<T>(state[STATE_PASSES])) return;
    const uint low_bits = state[STATE_LOW_BITS];
    begin = bounds[2 * run];
    end = bounds[2 * run + 1];
    ruler = Ruler{0, 0, 1};
    if (BY_VALUE != 0) ruler = load_ruler(state);
    open_slots();
    __syncthreads();
    const bool holds_a_window = end - begin >= TILE;
#pragma unroll 1
    while (begin < end) {
      if (holds_a_window) sort_tiles(low_bits);
      if (p.last != 0 && begin != end) {
        const uint stop = holds_a_window ? bucket_end(spare, begin, end, low_bits, BY_VALUE != 0, ruler) : end;
        sort_stretch(begin, stop, BY_VALUE != 0 ? ~0u : (1u << low_bits) - 1, BY_VALUE != 0);
        begin = stop;
      }
      if (p.last == 0) break;
    }
    if (p.last == 0 && threadIdx.x == 0) bounds[2 * run] = begin;
  }
};

// Differs: the arguments and the shared memory reach the phases through a struct.
template <class T, uint THREADS, uint ITEMS, uint VALUE_WORDS, uint BY_VALUE>
__global__ void __launch_bounds__(THREADS, FINISH_RESIDENT_KEYS / (THREADS * ITEMS) -
                                               (VALUE_WORDS != 0 && THREADS == FINISH_THREADS))
    finish_buckets(T* sorted, T* spare, uint* sorted_values, uint* spare_values, const uint* state, uint* bounds,
                   BucketParams p) {
  using Thread = Finish<T, THREADS, ITEMS, VALUE_WORDS, BY_VALUE>;
  __shared__ Vector<uint> staged[THREADS * ITEMS / 4 + 2 * HALO];
  Thread{{{staged}, sorted, spare, sorted_values, spare_values}, state, bounds, p}.finish_run();
}

}  // namespace kernels::sort
