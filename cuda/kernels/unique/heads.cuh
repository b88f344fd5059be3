// Keeps the sorted keys that differ from the one before. A workgroup holds a tile in registers, counts its heads, looks
// back for those of the earlier tiles, and stores them.
// Removes: an array of flags, its scan, and a second read of the keys. Remains: waiting for the slowest load.
// Instances: <u32|u64, HEAD_THREADS, 4|8|16|32>
#include "common/look_back.cuh"
#include "common/prefetch.cuh"
#include "params/unique.h"
#include "sort/passes.cuh"

namespace kernels::unique {

template <class T, uint THREADS, uint ROWS>
__global__ void __launch_bounds__(THREADS, (ROWS * sizeof(T) <= 128 ? 768 : 512) / THREADS)
    heads(const T* __restrict__ sorted, const uint* __restrict__ state, T* __restrict__ values,
          uint* __restrict__ total, uint64_t* slots, uint* launches, const uint* counter, UniqueParams planned,
          LookBackParams chain) {
  const UniqueParams p = with_live_count(counter, planned);
  constexpr uint TILE = THREADS * ROWS;
  const uint tiles = p.count / TILE + min(p.count % TILE, 1u);
  // Differs: the operator is a template argument.
  LookBack<T, OP_SUM, THREADS> back = {slots, launches, chain, 0};

  T keys[ROWS];

  // A subgroup owns one stretch of the tile, a row at a time.
  const auto own_start = [&](uint tile) -> uint { return tile * TILE + subgroup_index() * SUBGROUP_WIDTH * ROWS; };

  const auto order_of = [&](T key) -> T { return sort_order(p.floats != 0, key); };

  // Compares each key with the lane before; the first lane looks at the last lane of the row before.
  const auto mark_heads = [&](bool floats, T key_before) -> uint {
    uint marks = 0;
    T previous_row = sort_order(floats, key_before);
#pragma unroll
    for (uint r = 0; r < ROWS; ++r) {
      const T key = sort_order(floats, keys[r]);
      const T offered = lane_index() == SUBGROUP_WIDTH - 1 ? previous_row : key;
      marks |= uint(key != __shfl_sync(ALL_LANES, offered, (lane_index() + SUBGROUP_WIDTH - 1) % SUBGROUP_WIDTH)) << r;
      previous_row = key;
    }
    return marks;
  };

  const auto recount = [&](uint tile) -> T {
    T count = 0;
#pragma unroll 1
    for (uint r = 0; r < ROWS; ++r) {
      const uint at = min(tile * TILE + r * THREADS + threadIdx.x, p.count - 1);
      count += T(at == 0 || order_of(sorted[at]) != order_of(sorted[max(at, 1u) - 1]));
    }
    return workgroup_reduce<OP_SUM, THREADS>(count);
  };

  if (p.count == 0 && group_index() == 0 && threadIdx.x == 0) total[0] = 0;
  if (p.has_bitmap != 0 && state[STATE_SPAN] != 0) return;
  for (uint turn = group_index(); turn < tiles; turn += group_count()) {
    // 1. Load the stretch and the key before it. Past the end, the last key repeats, and so is no head.
    const uint tile = take_tile(back, turn);
    // Differs: after the loads, nvcc would put this off until they have arrived.
    open_slot(back, tile, tiles);
    const uint first = own_start(tile);
    if (p.count - tile * TILE >= TILE) {
      const T* from = sorted + (first + lane_index());
#pragma unroll
      for (uint r = 0; r < ROWS; ++r) keys[r] = from[r * SUBGROUP_WIDTH];
    } else {
#pragma unroll
      for (uint r = 0; r < ROWS; ++r) keys[r] = sorted[min(first + r * SUBGROUP_WIDTH + lane_index(), p.count - 1)];
    }
    // lavapipe may load where no lane is active, as with no keys, so these two indices are safe even then.
    const T key_before = sorted[max(min(first, p.count), 1u) - 1];
    const T last_key = sorted[max(min(first + ROWS * SUBGROUP_WIDTH, p.count), 1u) - 1];

    // 2. Mark the heads. Only zeros and NaNs can be equal with different bits.
    const bool has_zeros = order_of(key_before) <= SIGN_BIT<T> && order_of(last_key) >= SIGN_BIT<T>;
    uint marks = uint(first + lane_index() == 0);
    if (p.floats != 0 && (has_zeros || order_of(last_key) == ~T(0))) {
      marks |= mark_heads(true, key_before);
    } else {
      marks |= mark_heads(false, key_before);
    }

    // 3. Count the heads of this tile, and of those before.
    T before;
    const T count = workgroup_reduce<OP_SUM, THREADS>(T(__popc(marks)), before);
    publish_own(back, tile, tiles, count);
    // Differs: a shader takes the size from its own TILE.
    if (may_prefetch(back, tile, tiles)) prefetch<THREADS, TILE>(sorted + (tile + chain.ahead) * TILE);
    // Differs: a shader cannot pass its `recount`.
    const T prefix = tile == 0 ? T(0) : look_back(back, tile, tiles, count, recount);
    if (tile + 1 == tiles && threadIdx.x == 0) total[0] = uint(prefix + count);

    // 4. Store them.
    uint place = uint(prefix + before);
#pragma unroll
    for (uint r = 0; r < ROWS; ++r) {
      const bool is_head = (marks >> r) % 2 != 0;
      const LaneMask heads = __ballot_sync(ALL_LANES, is_head);
      const uint own_place = place + count_lower_lanes(heads);
      if (is_head) values[own_place] = keys[r];
      place += count_lanes(heads);
    }
    if (!is_counted(counter)) return;
    __syncthreads();
  }
}

}  // namespace kernels::unique
