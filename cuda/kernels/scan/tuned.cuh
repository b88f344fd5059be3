// A single pass. Each workgroup holds a tile in registers, publishes its total, and gathers the earlier totals.
// Tiles form rows of THREADS - 1. A row has a slot for each tile's total, after one for the total of all earlier rows,
// so a workgroup reads all that it needs in one round trip, a slot to a thread, and always combines it in the same
// order: floats give the same bits on every run.
// Removes: the second read of the input, and the chain of a classic look-back. Remains: waiting for the slowest load.
// Instances: <u32|u64|f32|f64, OP_SUM, SCAN_SMALL_THREADS, 1|2|4|8|12>
// Instances: <u32|f32, OP_SUM, SCAN_MIDDLE_THREADS|SCAN_THREADS, SCAN_VECTORS>
// Instances: <u64|f64, OP_SUM, SCAN_THREADS, SCAN_WIDE_VECTORS>
// Instances: <i32|u32|i64|u64|f32|f64, OP_MIN|OP_MAX, SCAN_SMALL_THREADS, 1|2|4|8|12>
// Instances: <i32|u32|f32, OP_MIN|OP_MAX, SCAN_MIDDLE_THREADS|SCAN_THREADS, SCAN_VECTORS>
// Instances: <i64|u64|f64, OP_MIN|OP_MAX, SCAN_THREADS, SCAN_WIDE_VECTORS>
#include "common/collectives.cuh"
#include "common/mailbox.cuh"
#include "common/pointers.cuh"
#include "params/scan.h"

namespace kernels::scan {

template <class T, uint OP, uint THREADS, uint VECTORS>
__global__ void __launch_bounds__(THREADS, VECTORS <= 8 ? 1024 / THREADS : (SCAN_RESIDENT_THREADS - 1) / THREADS + 1)
    tuned(const T* source, T* target, uint64_t* slots, uint* launches, const uint* counter, ScanParams p) {
  constexpr uint STRIDE = SUBGROUP_WIDTH * VECTOR_SIZE<T>;
  constexpr uint TILE = THREADS * VECTORS * VECTOR_SIZE<T>;
  constexpr uint ROW = THREADS - 1;

  const uint64_t count = live_count(counter, p.count);
  const uint tiles = is_counted(counter) ? uint(count) / TILE + min(uint(count) % TILE, 1u) : p.tiles;

  __shared__ uint ticket;
  __shared__ uint missing;

  uint launch;  // this one's number, with which it stamps the slots

  // A subgroup owns one stretch of the tile, and its lanes take turns at 16 bytes.
  const auto own_start = [&]() -> uint { return subgroup_index() * STRIDE * VECTORS + lane_index() * VECTOR_SIZE<T>; };

  const auto slot_of = [](uint tile) -> uint { return tile / ROW * THREADS + 1 + tile % ROW; };

  const auto publish_total = [&](uint tile, T total) {
    if (threadIdx.x == 0) publish(slots, slot_of(tile), launch, total);
  };

  const auto publish_row = [&](uint last_tile, T total) {
    if (threadIdx.x == 0) publish(slots, (last_tile / ROW + 1) * THREADS, launch, total);
  };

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
      try_read(slots, slot_of(tile), launch, total);
    }
    return total;
  };

  // The total of the slots before a tile's own. If any stay empty, `missing` names the last of them.
  const auto gather = [&](uint tile, uint patience) -> T {
    const uint thread = threadIdx.x;
    const uint row = tile / ROW;
    T x = identity<T, OP>();
    bool ready = thread > tile % ROW || (row == 0 && thread == 0);
    for (uint spin = 0; !ready && spin < patience; ++spin) ready = try_read(slots, row * THREADS + thread, launch, x);
    if (!ready) atomicMax(&missing, thread + 1);
    return workgroup_reduce<OP, THREADS>(x);
  };

  // The total of all earlier tiles. Vulkan does not promise that another workgroup ever runs while this one waits,
  // so when patience runs out, this one works out the missing value itself and publishes it.
  const auto look_back = [&](uint tile) -> T {
    uint wanted = tile;
    T prefix = gather(wanted, p.patience);
    for (uint gap = missing; gap != 0 || wanted != tile; gap = missing) {
      const uint row = wanted / ROW;
      __syncthreads();
      if (threadIdx.x == 0) missing = 0;
      if (gap == 1) {
        wanted = row * ROW - 1;
      } else {
        const uint other = gap == 0 ? wanted : row * ROW + gap - 2;
        const T total = recount(other);
        if (gap == 0) {
          publish_row(other, combine<OP>(prefix, total));
          wanted = tile;
        } else {
          publish_total(other, total);
        }
      }
      __syncthreads();
      prefix = gather(wanted, 1);
    }
    return prefix;
  };

  // With a count on the device there are few workgroups, which take tile after tile.
  for (uint turn = group_index(); turn < tiles; turn += group_count()) {
    // Where workgroups start in no useful order, tickets put them in one.
    uint tile = turn;
    if (threadIdx.x == 0) missing = 0;
    if (p.use_tickets != 0) {
      if (threadIdx.x == 0) ticket = atomicAdd(&launches[p.tiles], 1u);
      __syncthreads();
      tile = ticket;
    }

    const uint64_t first = uint64_t(tile) * TILE;
    const uint valid = valid_in_tile(count, first, TILE);
    const bool speaks = tile + 1 < tiles && (p.mute_every == 0 || tile % p.mute_every != 0);

    // 1. Load it.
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
    if (threadIdx.x == 0 && tiles > 1) fetch_slot<T>(slots, slot_of(tile));
    // Each tile counts the launches by itself. Any earlier, the tile's loads would wait for this one.
    launch = tiles > 1 ? launches[tile] + 1 : 0;

    // 2. Publish its total as early as possible.
    T total = identity<T, OP>();
#pragma unroll
    for (uint v = 0; v < VECTORS; ++v) total = accumulate(total, x[v]);
    T carry;
    total = workgroup_reduce<OP, THREADS>(total, carry);
    if (speaks) publish_total(tile, total);
    if (threadIdx.x == 0 && tiles > 1) launches[tile] = launch;
    if (p.in_place != 0 && threadIdx.x == 0) __threadfence();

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

    // 4. Gather the earlier totals. The last tile of a row passes them on to the next row.
    const T prefix = tile == 0 ? identity<T, OP>() : look_back(tile);
    if (speaks && tile % ROW == ROW - 1) publish_row(tile, combine<OP>(prefix, total));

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
    if (!is_counted(counter)) return;
    __syncthreads();
  }
}

}  // namespace kernels::scan
