// Follows the two passes over the top 16 varying bits. A workgroup takes a run of buckets, as many at a time as fit a
// tile, and orders them in shared memory, by way of bins.
// At a bucket that is larger than a tile, the workgroup leaves the rest of its run to a launch with larger tiles. The
// last launch sorts such a bucket the slow way.
// Removes: two reads and a write of the keys for each of two passes. Remains: bank conflicts between random bins.
// Instances: <u32, FINISH_THREADS|FINISH_LARGE_THREADS, FINISH_ITEMS, 0, 0|1>
// Instances: <u32, FINISH_THREADS|FINISH_LARGE_THREADS, FINISH_ITEMS, 1, 0>
#include "sort/buckets.cuh"
#include "sort/stretch.cuh"

namespace kernels::sort {

// One thread's state, which GLSL keeps in globals.
template <class T, uint THREADS, uint ITEMS, uint VALUE_WORDS, uint BY_VALUE>
struct Finish : Stretch<T, THREADS, ITEMS, VALUE_WORDS, BY_VALUE> {
  using Base = Stretch<T, THREADS, ITEMS, VALUE_WORDS, BY_VALUE>;
  using Base::clear_bins, Base::lay_out_bins, Base::stage_words, Base::write_tile;
  using Base::slot, Base::add_to_slot, Base::open_slots, Base::order_slots, Base::words, Base::ranks, Base::values;
  using Base::sorted, Base::spare, Base::sorted_values, Base::spare_values, Base::sort_stretch;
  using Base::TILE, Base::ROOM, Base::BINS, Base::INDEX_BITS;

  const uint* state;
  uint* bounds;
  BucketParams p;

  uint begin;  // of the keys in the run that are not yet sorted
  uint end;
  Ruler ruler;
  T ahead[ITEMS];  // a window that holds the next tile
  T first_key;     // of the next tile
  T fence_key;     // the first that cannot fit it, or else the run's last

  __device__ T position(T key) { return position_of(BY_VALUE != 0, ruler, key) ^ p.inverted; }

  // A window lies wholly within the run, so the last one starts before its tile.
  __device__ uint window_of(uint first) { return min(first, end - TILE); }

  __device__ void load_ahead(uint first) {
    const uint* window = spare + (window_of(first) + threadIdx.x);
    first_key = spare[min(first, end - 1)];
    fence_key = spare[min(first + ROOM, end - 1)];
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) ahead[i] = window[i * THREADS];
  }

  // The positions of the tile's keys lie from `base` to `span` above it. Signed ones do too, as unsigned numbers wrap.
  __device__ void count_bins(T base, T span) {
    clear_bins();
    const uint scale = ~0u / span;
    // The bins of floats reach a little beyond the buckets, whose edges are rounded.
    const float direction = p.inverted != 0 ? -1.0f : 1.0f;
    const float edge = value_of(ruler.least) + (float((base ^ p.inverted) >> 16) - 0.52f * direction) / ruler.scale;
    const float bins_per_unit = direction * float(BINS) * ruler.scale / (float(span >> 16) + 1.04f);
    // This is 1. Where NVIDIA's Vulkan driver knows that all lanes add the same, it branches around every atomic.
    const uint one = uint(threadIdx.x < p.count);
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      const uint distance = position(ahead[i]) - base;
      const uint index = VALUE_WORDS != 0 ? i * THREADS + threadIdx.x : 0;
      const float steps = min(max((value_on(ruler, ahead[i]) - edge) * bins_per_unit, 0.0f), float(BINS - 1));
      const uint own_bin = BY_VALUE != 0 ? uint(steps) : high_product(distance * scale, BINS);
      const uint bin = distance <= span ? own_bin : BINS + lane_index();
      words[i] = distance > span ? ~0u : BY_VALUE != 0 ? ahead[i] ^ p.inverted : (distance << INDEX_BITS) + index;
      ranks[i] = add_to_slot(bin, one) * 65536 + bin;
    }
    __syncthreads();
  }

  // Sorts tile after tile from `begin` on, up to the end or to a bucket that is too large.
  __device__ void sort_tiles(uint low_bits) {
    const T low_mask = (1u << low_bits) - 1;
    load_ahead(begin);
#pragma unroll 1
    while (begin < end) {
      // 1. The tile takes the buckets before that of the fence, unless all that are left fit.
      const T base = position(first_key) & ~low_mask;
      const T fence = position(fence_key) & ~low_mask;
      const T last_fitting = end - begin <= ROOM ? fence | low_mask : fence - 1;
      if (end - begin > ROOM && fence == base) return;

      // 2. Deal the keys out to bins.
      const uint offset = begin % SECTOR_KEYS;
      count_bins(base, min(last_fitting - base, ~0u >> INDEX_BITS));
      lay_out_bins(offset);
      const uint size = slot(BINS) - offset;
      stage_words(offset);

      // 3. Start loading the values and the next tile, and order each bin.
      const uint* window = spare_values + (window_of(begin) + threadIdx.x);
#pragma unroll
      for (uint i = 0; i != ITEMS * VALUE_WORDS; ++i) values[i] = window[i * THREADS];
      load_ahead(begin + size);
      order_slots(TILE);

      // 4. Write the tile.
      write_tile(sorted, sorted_values, begin, base, p.inverted, size);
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
        sort_stretch(begin, stop, BY_VALUE != 0 ? ~0u : (1u << low_bits) - 1, p.inverted);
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
  Thread{{{{{staged}}}, sorted, spare, sorted_values, spare_values}, state, bounds, p}.finish_run();
}

}  // namespace kernels::sort
