// A single pass. Each workgroup holds a tile in registers, publishes its total, and gathers the earlier totals.
// Tiles form rows of THREADS - 1. A row has a slot for each tile's total, after one for the total of all earlier rows,
// so a workgroup reads all that it needs in one round trip, a slot to a thread, and always combines it in the same
// order: floats give the same bits on every run.
// Removes: the second read of the input, and the chain of a classic look-back. Remains: waiting for the slowest load.
// Types: i32 u32 i64 u64 f32 f64
#version 460
#include "common/mailbox.glsl"
#include "common/pointers.glsl"
#include "params/scan.h"

layout(constant_id = 0) const uint OP = OP_SUM;
layout(constant_id = 1) const uint THREADS = 256;
layout(constant_id = 2) const uint VECTORS = 8;
layout(local_size_x_id = 1) in;
layout(push_constant) uniform Arguments {
  Pointer source, target, slots, launches, counter;
  ScanParams p;
};

#include "common/collectives.glsl"

const uint STRIDE = SUBGROUP_WIDTH * VECTOR_SIZE;
const uint TILE = THREADS * VECTORS * VECTOR_SIZE;
const uint ROW = THREADS - 1;

uint64_t count = live_count(counter, p.count);
uint tiles = is_counted(counter) ? uint(count) / TILE + min(uint(count) % TILE, 1u) : p.tiles;

shared uint ticket;
shared uint missing;

uint launch;  // this one's number, with which it stamps the slots

// A subgroup owns one stretch of the tile, and its lanes take turns at 16 bytes.
uint own_start() { return subgroup_index() * STRIDE * VECTORS + lane_index() * VECTOR_SIZE; }

uint slot_of(uint tile) { return tile / ROW * THREADS + 1 + tile % ROW; }

void publish_total(uint tile, T total) {
  if (thread_index() == 0) publish(slots, slot_of(tile), launch, total);
}

void publish_row(uint last_tile, T total) {
  if (thread_index() == 0) publish(slots, (last_tile / ROW + 1) * THREADS, launch, total);
}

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
    try_read(slots, slot_of(tile), launch, total);
  }
  return total;
}

// The total of the slots before a tile's own. If any stay empty, `missing` names the last of them.
T gather(uint tile, uint patience) {
  const uint thread = thread_index();
  const uint row = tile / ROW;
  T x = identity(OP);
  bool ready = thread > tile % ROW || (row == 0 && thread == 0);
  for (uint spin = 0; !ready && spin < patience; ++spin) ready = try_read(slots, row * THREADS + thread, launch, x);
  if (!ready) atomicMax(missing, thread + 1);
  return workgroup_reduce(OP, x);
}

// The total of all earlier tiles. Vulkan does not promise that another workgroup ever runs while this one waits,
// so when patience runs out, this one works out the missing value itself and publishes it.
T look_back(uint tile) {
  uint wanted = tile;
  T prefix = gather(wanted, p.patience);
  for (uint gap = missing; gap != 0 || wanted != tile; gap = missing) {
    const uint row = wanted / ROW;
    barrier();
    if (thread_index() == 0) missing = 0;
    if (gap == 1) {
      wanted = row * ROW - 1;
    } else {
      const uint other = gap == 0 ? wanted : row * ROW + gap - 2;
      const T total = recount(other);
      if (gap == 0) {
        publish_row(other, combine(OP, prefix, total));
        wanted = tile;
      } else {
        publish_total(other, total);
      }
    }
    barrier();
    prefix = gather(wanted, 1);
  }
  return prefix;
}

// One function, since from any deeper NVIDIA's driver leaves a tile of 64-bit elements in local memory.
void main() {
  // With a count on the device there are few workgroups, which take tile after tile.
  for (uint turn = group_index(); turn < tiles; turn += group_count()) {
    // Where workgroups start in no useful order, tickets put them in one.
    uint tile = turn;
    if (thread_index() == 0) missing = 0;
    if (p.use_tickets != 0) {
      if (thread_index() == 0) ticket = atomicAdd(Words(launches).at[p.tiles], 1u);
      barrier();
      tile = ticket;
    }

    const uint64_t first = uint64_t(tile) * TILE;
    const uint valid = valid_in_tile(count, first, TILE);
    const bool speaks = tile + 1 < tiles && (p.mute_every == 0 || tile % p.mute_every != 0);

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
    if (thread_index() == 0 && tiles > 1) fetch_slot(slots, slot_of(tile));
    // Each tile counts the launches by itself. Any earlier, the tile's loads would wait for this one.
    launch = tiles > 1 ? load_word_early(launches, tile) + 1 : 0;

    // 2. Publish its total as early as possible.
    T total = identity(OP);
    [[unroll]] for (uint v = 0; v < VECTORS; ++v) total = accumulate(total, x[v]);
    T carry;
    total = workgroup_reduce(OP, total, carry);
    if (speaks) publish_total(tile, total);
    if (thread_index() == 0 && tiles > 1) store_word(launches, tile, launch);
    if (p.in_place != 0 && thread_index() == 0) memoryBarrierBuffer();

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

    // 4. Gather the earlier totals. The last tile of a row passes them on to the next row.
    const T prefix = tile == 0 ? identity(OP) : look_back(tile);
    if (speaks && tile % ROW == ROW - 1) publish_row(tile, combine(OP, prefix, total));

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
    if (!is_counted(counter)) return;
    barrier();
  }
}
