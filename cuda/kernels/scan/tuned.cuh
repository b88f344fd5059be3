// A single pass. Each workgroup holds a tile in registers, publishes its total, and gathers the earlier totals.
// Meanwhile it brings a later tile into L2.
// ALONE, the array is one tile. That leaves most of the code out, which a short launch would wait for.
// Removes: the second read of the input, and the chain of a classic look-back. Remains: waiting for the slowest load.
// Instances: <u32|u64|f32|f64, OP_SUM, SCAN_SMALL_THREADS, 1|2|4|8|12, 0>
// Instances: <u32|u64|f32|f64, OP_SUM, SCAN_THREADS, SCAN_VECTORS, 0>
// Instances: <u32|f32, OP_SUM, SCAN_THREADS, SCAN_SUM_VECTORS, 0>
// Instances: <i32|u32|i64|u64|f32|f64, OP_MIN|OP_MAX, SCAN_SMALL_THREADS, 1|2|4|8|12, 0>
// Instances: <i32|u32|i64|u64|f32|f64, OP_MIN|OP_MAX, SCAN_THREADS, SCAN_VECTORS, 0>
// Instances: <u32|u64|f32|f64, OP_SUM, SCAN_SMALL_THREADS, 1|2|4, 1>
// Instances: <i32|u32|i64|u64|f32|f64, OP_MIN|OP_MAX, SCAN_SMALL_THREADS, 1|2|4, 1>
#include "common/look_back.cuh"
#include "common/prefetch.cuh"
#include "params/scan.h"

namespace kernels::scan {

template <class T, uint OP, uint THREADS, uint VECTORS, uint ALONE>
__global__ void __launch_bounds__(THREADS, VECTORS <= 8 ? 1024 / THREADS : (SCAN_RESIDENT_THREADS - 1) / THREADS + 1)
    tuned(const T* source, T* target, uint64_t* slots, uint* launches, const uint* counter, ScanParams p,
          LookBackParams chain) {
  constexpr uint STRIDE = SUBGROUP_WIDTH * VECTOR_SIZE<T>;
  constexpr uint TILE = THREADS * VECTORS * VECTOR_SIZE<T>;

  const uint64_t count = ALONE != 0 ? p.count : live_count(counter, p.count);
  const uint tiles = ALONE != 0            ? 1
                     : is_counted(counter) ? uint(count) / TILE + min(uint(count) % TILE, 1u)
                                           : chain.tiles;

  LookBack<T, OP, THREADS> back = {slots, launches, chain, 0};

  // A subgroup owns one stretch of the tile, and its lanes take turns at 16 bytes.
  const auto own_start = [&]() -> uint { return subgroup_index() * STRIDE * VECTORS + lane_index() * VECTOR_SIZE<T>; };

  // A tile's owner and a workgroup that recounts it both take in its vectors with this, and so get the same bits.
  const auto accumulate = [](T total, Vector<T> x) -> T { return combine<OP>(total, vector_reduce<OP>(x)); };

  // Another tile's total. In place, the owner may be overwriting the tile, but only once it has published the total.
  const auto recount = [&](uint tile) -> T {
    const T* from = source + (uint64_t(tile) * TILE + own_start());
    T total = identity<T, OP>();
#pragma unroll 1
    for (uint v = 0; v < VECTORS; ++v) total = accumulate(total, load_vector(from, v * STRIDE));
    total = workgroup_reduce<OP, THREADS>(total);
    if (p.in_place != 0 && threadIdx.x == 0) {
      __threadfence();
      try_read(slots, slot_of<THREADS>(tile), back.launch, total);
    }
    return total;
  };

  // With a count on the device there are few workgroups, which take tile after tile.
  for (uint turn = group_index(); turn < tiles; turn += group_count()) {
    const uint tile = ALONE != 0 ? 0 : take_tile(back, turn);
    const uint64_t first = uint64_t(tile) * TILE;
    const uint valid = valid_in_tile(count, first, TILE);

    // 1. Load it.
    // Differs: after the loads, nvcc would put this off until they have arrived.
    open_slot(back, tile, tiles);
    Vector<T> x[VECTORS];
    const T* from = source + (first + own_start());
    if (valid == TILE) {
#pragma unroll
      for (uint v = 0; v < VECTORS; ++v) x[v] = load_vector(from, v * STRIDE);
    } else {
#pragma unroll
      for (uint v = 0; v < VECTORS; ++v) {
#pragma unroll
        for (uint e = 0; e < VECTOR_SIZE<T>; ++e) {
          x[v][e] = own_start() + v * STRIDE + e < valid ? from[v * STRIDE + e] : identity<T, OP>();
        }
      }
    }

    // 2. Publish its total as early as possible.
    T total = identity<T, OP>();
#pragma unroll
    for (uint v = 0; v < VECTORS; ++v) total = accumulate(total, x[v]);
    T carry;
    total = workgroup_reduce<OP, THREADS>(total, carry);
    publish_own(back, tile, tiles, total);
    if (p.in_place != 0 && threadIdx.x == 0) __threadfence();
    // Differs: a shader takes the size from its own TILE.
    if (ALONE == 0 && may_prefetch(back, tile, tiles)) prefetch<THREADS, TILE>(source + (first + chain.ahead * TILE));

      // 3. Scan it in place while the other totals arrive.
#pragma unroll
    for (uint v = 0; v < VECTORS; ++v) {
      const T inclusive = subgroup_inclusive_scan<OP>(vector_reduce<OP>(x[v]));
      const T lower = __shfl_up_sync(ALL_LANES, inclusive, 1);
      T running = lane_index() == 0 ? carry : combine<OP>(carry, lower);
#pragma unroll
      for (uint e = 0; e < VECTOR_SIZE<T>; ++e) {
        const T next = combine<OP>(running, x[v][e]);
        x[v][e] = p.exclusive != 0 ? running : next;
        running = next;
      }
      carry = combine<OP>(carry, __shfl_sync(ALL_LANES, inclusive, SUBGROUP_WIDTH - 1));
    }

    // 4. Gather the earlier totals.
    // Differs: a shader cannot pass its `recount`.
    const T prefix = tile == 0 ? identity<T, OP>() : look_back(back, tile, tiles, total, recount);

    // 5. Add them in, and store.
    if (p.in_place != 0) __syncthreads();
    T* to = target + (first + own_start());
#pragma unroll
    for (uint v = 0; v < VECTORS; ++v) {
#pragma unroll
      for (uint e = 0; e < VECTOR_SIZE<T>; ++e) x[v][e] = combine<OP>(prefix, x[v][e]);
    }
    if (valid == TILE) {
#pragma unroll
      for (uint v = 0; v < VECTORS; ++v) store_vector(to, v * STRIDE, x[v]);
    } else {
#pragma unroll
      for (uint v = 0; v < VECTORS; ++v) {
#pragma unroll
        for (uint e = 0; e < VECTOR_SIZE<T>; ++e) {
          if (own_start() + v * STRIDE + e < valid) to[v * STRIDE + e] = x[v][e];
        }
      }
    }
    if (ALONE != 0 || !is_counted(counter)) return;
    __syncthreads();
  }
}

}  // namespace kernels::scan
