// Keeps the sorted keys that differ from the one before. A workgroup holds a tile in registers, counts its heads, looks
// back for those of the earlier tiles, and stores them.
// Removes: an array of flags, its scan, and a second read of the keys. Remains: waiting for the slowest load.
// Types: u32 u64
#version 460
#include "sort/passes.glsl"

#include "params/look_back.h"
#include "params/unique.h"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint ROWS = 4;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer sorted, state, values, total, slots, launches, counter;
  UniqueParams planned;
  LookBackParams chain;
};
HAS_LIVE_COUNT(UniqueParams);
UniqueParams p = with_live_count(counter, planned);

// Differs: CUDA passes this as a template argument.
const uint OP = OP_SUM;
#include "common/look_back.glsl"

const uint TILE = THREADS * ROWS;
#include "common/prefetch.glsl"
uint tiles = p.count / TILE + min(p.count % TILE, 1u);
// Differs: the operator is a template argument.
LookBack back = LookBack(slots, launches, chain, 0);

T keys[ROWS];

// A subgroup owns one stretch of the tile, a row at a time.
uint own_start(uint tile) { return tile * TILE + subgroup_index() * SUBGROUP_WIDTH * ROWS; }

T order_of(T key) { return sort_order(p.floats != 0, key); }

// Compares each key with the lane before; the first lane looks at the last lane of the row before.
uint mark_heads(bool floats, T key_before) {
  uint marks = 0;
  T previous_row = sort_order(floats, key_before);
  [[unroll]] for (uint r = 0; r < ROWS; ++r) {
    const T key = sort_order(floats, keys[r]);
    const T offered = lane_index() == SUBGROUP_WIDTH - 1 ? previous_row : key;
    marks |= uint(key != subgroupShuffle(offered, (lane_index() + SUBGROUP_WIDTH - 1) % SUBGROUP_WIDTH)) << r;
    previous_row = key;
  }
  return marks;
}

T recount(uint tile) {
  T count = 0;
  [[dont_unroll]] for (uint r = 0; r < ROWS; ++r) {
    const uint at = min(tile * TILE + r * THREADS + thread_index(), p.count - 1);
    count += T(at == 0 || order_of(load_early(sorted, at)) != order_of(load_early(sorted, max(at, 1u) - 1)));
  }
  return workgroup_reduce(OP_SUM, count);
}

void main() {
  if (p.count == 0 && group_index() == 0 && thread_index() == 0) store_word(total, 0, 0);
  if (p.has_bitmap != 0 && load_word(state, STATE_SPAN) != 0) return;
  for (uint turn = group_index(); turn < tiles; turn += group_count()) {
    // 1. Load the stretch and the key before it. Past the end, the last key repeats, and so is no head.
    const uint tile = take_tile(back, turn);
    const uint first = own_start(tile);
    if (p.count - tile * TILE >= TILE) {
      const Pointer from = advance(sorted, first + lane_index());
      [[unroll]] for (uint r = 0; r < ROWS; ++r) keys[r] = load_early(from, r * SUBGROUP_WIDTH);
    } else {
      [[unroll]] for (uint r = 0; r < ROWS; ++r) keys[r] =
          load_early(sorted, min(first + r * SUBGROUP_WIDTH + lane_index(), p.count - 1));
    }
    // lavapipe may load where no lane is active, as with no keys, so these two indices are safe even then.
    const T key_before = load_early(sorted, max(min(first, p.count), 1u) - 1);
    const T last_key = load_early(sorted, max(min(first + ROWS * SUBGROUP_WIDTH, p.count), 1u) - 1);
    // Differs: NVIDIA's Vulkan driver would make the tile's loads wait for this.
    open_slot(back, tile, tiles);

    // 2. Mark the heads. Only zeros and NaNs can be equal with different bits.
    const bool has_zeros = order_of(key_before) <= SIGN_BIT && order_of(last_key) >= SIGN_BIT;
    uint marks = uint(first + lane_index() == 0);
    if (p.floats != 0 && (has_zeros || order_of(last_key) == ~T(0))) {
      marks |= mark_heads(true, key_before);
    } else {
      marks |= mark_heads(false, key_before);
    }

    // 3. Count the heads of this tile, and of those before.
    T before;
    const T count = workgroup_reduce(OP_SUM, T(bitCount(marks)), before);
    publish_own(back, tile, tiles, count);
    if (may_prefetch(back, tile, tiles)) prefetch(advance(sorted, (tile + chain.ahead) * TILE));
    // Differs: a shader cannot pass its `recount`.
    const T prefix = tile == 0 ? T(0) : look_back(back, tile, tiles, count);
    if (tile + 1 == tiles && thread_index() == 0) store_word(total, 0, uint(prefix + count));

    // 4. Store them.
    uint place = uint(prefix + before);
    [[unroll]] for (uint r = 0; r < ROWS; ++r) {
      const bool is_head = (marks >> r) % 2 != 0;
      const LaneMask heads = subgroupBallot(is_head);
      const uint own_place = place + count_lower_lanes(heads);
      if (is_head) store(values, own_place, keys[r]);
      place += count_lanes(heads);
    }
    // Differs: only a shader prefetches by loads.
    keep_prefetch(chain.tiles == 0, launches);
    if (!is_counted(counter)) return;
    barrier();
  }
}
