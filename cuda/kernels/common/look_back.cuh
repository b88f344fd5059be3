// How a workgroup learns the total of all tiles before its own, within one launch.
// Tiles form rows of THREADS - 1. A row has a slot for each tile's total, after one for the total of all earlier rows,
// so a workgroup reads all that it needs in one round trip, a slot to a thread, and always combines it in the same
// order: floats give the same bits on every run.
#ifndef TWINBENCH_COMMON_LOOK_BACK_CUH
#define TWINBENCH_COMMON_LOOK_BACK_CUH

#include "common/collectives.cuh"
#include "common/mailbox.cuh"
#include "params/look_back.h"

namespace kernels {

__shared__ uint drawn_ticket;
__shared__ uint missing_slot;

template <uint THREADS>
constexpr uint ROW = THREADS - 1;

template <class T, uint OP, uint THREADS>
struct LookBack {
  uint64_t* slots;
  uint* launches;
  LookBackParams chain;
  uint launch;  // this one's number, with which it stamps the slots
};

template <uint THREADS>
__device__ uint slot_of(uint tile) {
  return tile / ROW<THREADS> * THREADS + 1 + tile % ROW<THREADS>;
}

// Where workgroups start in no useful order, tickets put them in one.
template <class T, uint OP, uint THREADS>
__device__ uint take_tile(LookBack<T, OP, THREADS>& back, uint turn) {
  if (threadIdx.x == 0) missing_slot = 0;
  if (back.chain.use_tickets == 0) return turn;
  if (threadIdx.x == 0) drawn_ticket = atomicAdd(&back.launches[back.chain.tiles], 1u);
  __syncthreads();
  return drawn_ticket;
}

// Each tile counts the launches by itself. Nothing uses that count before `publish_own`, so the tile's loads need not
// wait for it.
template <class T, uint OP, uint THREADS>
__device__ void open_slot(LookBack<T, OP, THREADS>& back, uint tile, uint tiles) {
  if (threadIdx.x == 0 && tiles > 1) fetch_slot<T>(back.slots, slot_of<THREADS>(tile));
  back.launch = tiles > 1 ? back.launches[tile] : 0;
}

template <class T, uint OP, uint THREADS>
__device__ bool speaks(LookBack<T, OP, THREADS>& back, uint tile, uint tiles) {
  return tile + 1 < tiles && (back.chain.mute_every == 0 || tile % back.chain.mute_every != 0);
}

template <class T, uint OP, uint THREADS>
__device__ void publish_total(LookBack<T, OP, THREADS>& back, uint tile, T total) {
  if (threadIdx.x == 0) publish(back.slots, slot_of<THREADS>(tile), back.launch, total);
}

template <class T, uint OP, uint THREADS>
__device__ void publish_row(LookBack<T, OP, THREADS>& back, uint last_tile, T total) {
  if (threadIdx.x == 0) publish(back.slots, (last_tile / ROW<THREADS> + 1) * THREADS, back.launch, total);
}

// Needs a barrier after `open_slot`.
template <class T, uint OP, uint THREADS>
__device__ void publish_own(LookBack<T, OP, THREADS>& back, uint tile, uint tiles, T total) {
  ++back.launch;
  if (speaks(back, tile, tiles)) publish_total(back, tile, total);
  if (threadIdx.x == 0 && tiles > 1) back.launches[tile] = back.launch;
}

// Whether the tile that this one should prefetch is there, and whole.
template <class T, uint OP, uint THREADS>
__device__ bool may_prefetch(LookBack<T, OP, THREADS>& back, uint tile, uint tiles) {
  return back.chain.ahead != 0 && tile + back.chain.ahead + 1 < tiles;
}

// The total of the slots before a tile's own. If any stay empty, `missing_slot` names the last of them.
template <class T, uint OP, uint THREADS>
__device__ T gather_row(LookBack<T, OP, THREADS>& back, uint tile, uint patience) {
  const uint thread = threadIdx.x;
  const uint row = tile / ROW<THREADS>;
  T x = identity<T, OP>();
  bool ready = thread > tile % ROW<THREADS> || (row == 0 && thread == 0);
  for (uint spin = 0; !ready && spin < patience; ++spin)
    ready = try_read(back.slots, row * THREADS + thread, back.launch, x);
  if (!ready) atomicMax(&missing_slot, thread + 1);
  return workgroup_reduce<OP, THREADS>(x);
}

// The total of all earlier tiles. Vulkan does not promise that another workgroup ever runs while this one waits,
// so when patience runs out, this one works out the missing value itself and publishes it.
// Differs: the kernel passes its function that recounts a tile, where a shader defines one of that name.
template <class T, uint OP, uint THREADS, class Recount>
__device__ T look_back(LookBack<T, OP, THREADS>& back, uint tile, uint tiles, T own_total, Recount recount) {
  uint wanted = tile;
  T prefix = gather_row(back, wanted, back.chain.patience);
  for (uint gap = missing_slot; gap != 0 || wanted != tile; gap = missing_slot) {
    const uint row = wanted / ROW<THREADS>;
    __syncthreads();
    if (threadIdx.x == 0) missing_slot = 0;
    if (gap == 1) {
      wanted = row * ROW<THREADS> - 1;
    } else {
      const uint other = gap == 0 ? wanted : row * ROW<THREADS> + gap - 2;
      const T total = recount(other);
      if (gap == 0) {
        publish_row(back, other, combine<OP>(prefix, total));
        wanted = tile;
      } else {
        publish_total(back, other, total);
      }
    }
    __syncthreads();
    prefix = gather_row(back, wanted, 1);
  }
  // The last tile of a row passes the totals on to the next row.
  if (speaks(back, tile, tiles) && tile % ROW<THREADS> == ROW<THREADS> - 1)
    publish_row(back, tile, combine<OP>(prefix, own_total));
  return prefix;
}

}  // namespace kernels

#endif
