// How a workgroup learns the total of all tiles before its own, within one launch.
// Tiles form rows of THREADS - 1. A row has a slot for each tile's total, after one for the total of all earlier rows,
// so a workgroup reads all that it needs in one round trip, a slot to a thread, and always combines it in the same
// order: floats give the same bits on every run.
// Differs: with no templates, a shader declares OP and THREADS before including this.
#include "common/collectives.glsl"
#include "common/mailbox.glsl"
#include "params/look_back.h"

shared uint drawn_ticket;
shared uint missing_slot;

const uint ROW = THREADS - 1;

struct LookBack {
  Pointer slots;
  Pointer launches;
  LookBackParams chain;
  uint launch;  // this one's number, with which it stamps the slots
};

uint slot_of(uint tile) { return tile / ROW * THREADS + 1 + tile % ROW; }

// Where workgroups start in no useful order, tickets put them in one.
uint take_tile(inout LookBack back, uint turn) {
  if (thread_index() == 0) missing_slot = 0;
  if (back.chain.use_tickets == 0) return turn;
  if (thread_index() == 0) drawn_ticket = atomicAdd(Words(back.launches).at[back.chain.tiles], 1u);
  barrier();
  return drawn_ticket;
}

// Each tile counts the launches by itself. Nothing uses that count before `publish_own`, so the tile's loads need not
// wait for it.
void open_slot(inout LookBack back, uint tile, uint tiles) {
  if (thread_index() == 0 && tiles > 1) fetch_slot(back.slots, slot_of(tile));
  back.launch = tiles > 1 ? load_word_early(back.launches, tile) : 0;
}

bool speaks(inout LookBack back, uint tile, uint tiles) {
  return tile + 1 < tiles && (back.chain.mute_every == 0 || tile % back.chain.mute_every != 0);
}

void publish_total(inout LookBack back, uint tile, T total) {
  if (thread_index() == 0) publish(back.slots, slot_of(tile), back.launch, total);
}

void publish_row(inout LookBack back, uint last_tile, T total) {
  if (thread_index() == 0) publish(back.slots, (last_tile / ROW + 1) * THREADS, back.launch, total);
}

// Needs a barrier after `open_slot`.
void publish_own(inout LookBack back, uint tile, uint tiles, T total) {
  ++back.launch;
  if (speaks(back, tile, tiles)) publish_total(back, tile, total);
  if (thread_index() == 0 && tiles > 1) store_word(back.launches, tile, back.launch);
}

// Whether the tile that this one should prefetch is there, and whole.
bool may_prefetch(LookBack back, uint tile, uint tiles) {
  return back.chain.ahead != 0 && tile + back.chain.ahead + 1 < tiles;
}

// The total of the slots before a tile's own. If any stay empty, `missing_slot` names the last of them.
T gather_row(inout LookBack back, uint tile, uint patience) {
  const uint thread = thread_index();
  const uint row = tile / ROW;
  T x = identity(OP);
  bool ready = thread > tile % ROW || (row == 0 && thread == 0);
  for (uint spin = 0; !ready && spin < patience; ++spin)
    ready = try_read(back.slots, row * THREADS + thread, back.launch, x);
  if (!ready) atomicMax(missing_slot, thread + 1);
  return workgroup_reduce(OP, x);
}

// Differs: the shader defines this later, where a kernel passes it to `look_back`.
T recount(uint tile);

// The total of all earlier tiles. Vulkan does not promise that another workgroup ever runs while this one waits,
// so when patience runs out, this one works out the missing value itself and publishes it.
// Differs: the kernel passes its function that recounts a tile, where a shader defines one of that name.
T look_back(inout LookBack back, uint tile, uint tiles, T own_total) {
  uint wanted = tile;
  T prefix = gather_row(back, wanted, back.chain.patience);
  for (uint gap = missing_slot; gap != 0 || wanted != tile; gap = missing_slot) {
    const uint row = wanted / ROW;
    barrier();
    if (thread_index() == 0) missing_slot = 0;
    if (gap == 1) {
      wanted = row * ROW - 1;
    } else {
      const uint other = gap == 0 ? wanted : row * ROW + gap - 2;
      const T total = recount(other);
      if (gap == 0) {
        publish_row(back, other, combine(OP, prefix, total));
        wanted = tile;
      } else {
        publish_total(back, other, total);
      }
    }
    barrier();
    prefix = gather_row(back, wanted, 1);
  }
  // The last tile of a row passes the totals on to the next row.
  if (speaks(back, tile, tiles) && tile % ROW == ROW - 1) publish_row(back, tile, combine(OP, prefix, own_total));
  return prefix;
}
