// A single pass. Each workgroup holds a tile in registers, publishes its total, and gathers the earlier totals.
// Meanwhile it brings a later tile into L2.
// ALONE, the array is one tile. That leaves most of the code out, which a short launch would wait for.
// Removes: the second read of the input, and the chain of a classic look-back. Remains: waiting for the slowest load.
// Types: i32 u32 i64 u64 f32 f64
#version 460
#include "common/mailbox.glsl"
#include "common/pointers.glsl"
#include "params/look_back.h"
#include "params/scan.h"

layout(constant_id = 0) const uint OP = OP_SUM;
layout(constant_id = 1) const uint THREADS = 256;
layout(constant_id = 2) const uint VECTORS = 8;
layout(constant_id = 3) const uint ALONE = 0;
layout(local_size_x_id = 1) in;
layout(push_constant) uniform Arguments {
  Pointer source, target, slots, launches, counter;
  ScanParams p;
  LookBackParams chain;
};

#include "common/look_back.glsl"

const uint STRIDE = SUBGROUP_WIDTH * VECTOR_SIZE;
const uint TILE = THREADS * VECTORS * VECTOR_SIZE;
#include "common/prefetch.glsl"

uint64_t count = ALONE != 0 ? p.count : live_count(counter, p.count);
uint tiles = ALONE != 0 ? 1 : is_counted(counter) ? uint(count) / TILE + min(uint(count) % TILE, 1u) : chain.tiles;

LookBack back = LookBack(slots, launches, chain, 0);

// A subgroup owns one stretch of the tile, and its lanes take turns at 16 bytes.
uint own_start() { return subgroup_index() * STRIDE * VECTORS + lane_index() * VECTOR_SIZE; }

// A tile's owner and a workgroup that recounts it both take in its vectors with this, and so get the same bits.
T accumulate(T total, Vector x) { return combine(OP, total, vector_reduce(OP, x)); }

// Another tile's total. In place, the owner may be overwriting the tile, but only once it has published the total.
T recount(uint tile) {
  const Pointer from = advance(source, uint64_t(tile) * TILE + own_start());
  T total = identity(OP);
  [[dont_unroll]] for (uint v = 0; v < VECTORS; ++v) total = accumulate(total, load_vector(from, v * STRIDE));
  total = workgroup_reduce(OP, total);
  if (p.in_place != 0 && thread_index() == 0) {
    memoryBarrierBuffer();
    try_read(slots, slot_of(tile), back.launch, total);
  }
  return total;
}

// One function, since from any deeper NVIDIA's driver leaves a tile of 64-bit elements in local memory.
void main() {
  // With a count on the device there are few workgroups, which take tile after tile.
  for (uint turn = group_index(); turn < tiles; turn += group_count()) {
    const uint tile = ALONE != 0 ? 0 : take_tile(back, turn);
    const uint64_t first = uint64_t(tile) * TILE;
    const uint valid = valid_in_tile(count, first, TILE);

    // 1. Load it.
    Vector x[VECTORS];
    const Pointer from = advance(source, first + own_start());
    if (valid == TILE) {
      [[unroll]] for (uint v = 0; v < VECTORS; ++v) x[v] = load_vector(from, v * STRIDE);
    } else {
      [[unroll]] for (uint v = 0; v < VECTORS; ++v) {
        [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) {
          x[v][e] = own_start() + v * STRIDE + e < valid ? load(from, v * STRIDE + e) : identity(OP);
        }
      }
    }
    // Differs: NVIDIA's Vulkan driver would make the tile's loads wait for this.
    open_slot(back, tile, tiles);

    // 2. Publish its total as early as possible.
    T total = identity(OP);
    [[unroll]] for (uint v = 0; v < VECTORS; ++v) total = accumulate(total, x[v]);
    T carry;
    total = workgroup_reduce(OP, total, carry);
    publish_own(back, tile, tiles, total);
    if (p.in_place != 0 && thread_index() == 0) memoryBarrierBuffer();
    // In place, a later tile may be written meanwhile. No result depends on what this reads.
    if (ALONE == 0 && may_prefetch(back, tile, tiles)) prefetch(advance(source, first + chain.ahead * TILE));

    // 3. Scan it in place while the other totals arrive.
    [[unroll]] for (uint v = 0; v < VECTORS; ++v) {
      const T inclusive = subgroup_inclusive_scan(OP, vector_reduce(OP, x[v]));
      const T lower = subgroupShuffleUp(inclusive, 1);
      T running = lane_index() == 0 ? carry : combine(OP, carry, lower);
      [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) {
        const T next = combine(OP, running, x[v][e]);
        x[v][e] = p.exclusive != 0 ? running : next;
        running = next;
      }
      carry = combine(OP, carry, subgroupShuffle(inclusive, SUBGROUP_WIDTH - 1));
    }

    // 4. Gather the earlier totals.
    // Differs: a shader cannot pass its `recount`.
    const T prefix = tile == 0 ? identity(OP) : look_back(back, tile, tiles, total);

    // 5. Add them in, and store.
    if (p.in_place != 0) barrier();
    const Pointer to = advance(target, first + own_start());
    [[unroll]] for (uint v = 0; v < VECTORS; ++v) {
      [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) x[v][e] = combine(OP, prefix, x[v][e]);
    }
    if (valid == TILE) {
      [[unroll]] for (uint v = 0; v < VECTORS; ++v) store_vector(to, v * STRIDE, x[v]);
    } else {
      [[unroll]] for (uint v = 0; v < VECTORS; ++v) {
        [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) {
          if (own_start() + v * STRIDE + e < valid) store(to, v * STRIDE + e, x[v][e]);
        }
      }
    }
    // Differs: only a shader prefetches by loads.
    keep_prefetch(chain.tiles == 0, launches);
    if (ALONE != 0 || !is_counted(counter)) return;
    barrier();
  }
}
