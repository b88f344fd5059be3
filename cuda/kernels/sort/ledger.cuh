// How a tile learns, within one launch, how many keys of the earlier tiles have each digit.
// Tiles form squads. Each tile posts its counts in a row of the ledger, and adds them to its squad's row of totals.
// Two threads mind each digit: one sums the squad's earlier tiles, and the other keeps a running sum of earlier squads.
// A word has a stamp above its number. For a count, that names the pass and the lap; for a total, the tiles in it.
#ifndef TWINBENCH_SORT_LEDGER_CUH
#define TWINBENCH_SORT_LEDGER_CUH

#include "common/mailbox.cuh"
#include "common/subgroup.cuh"
#include "sort/passes.cuh"

namespace kernels {

// One thread's state, which GLSL keeps in globals.
template <class T>
struct Ledger {
  uint* ledger;      // the digit's word in the first row
  uint first_total;  // the row of this pass's first squad
  uint* unread;
  uint rows_left;
  uint stamp;
  uint seen[LEDGER_BATCH];  // a row that is not needed counts as a stamped 0

  __device__ bool minds_squads() { return threadIdx.x >= RADIX; }
  __device__ bool is_missing(uint number) { return number >> LEDGER_BITS != 0; }

  // The tiles' counts go round a ring of rows, which no squad straddles. The totals follow it.
  // Waiting keeps workgroups within nine tiles each of one another. A row that is overwritten even so counts as
  // missing.
  __device__ uint* tile_row(uint tile) { return ledger + tile % LEDGER_RING * RADIX; }
  __device__ uint* squad_row(uint squad) { return ledger + (first_total + squad) * RADIX; }
  __device__ uint tile_stamp(uint pass, uint tile) {
    return (tile / LEDGER_RING * sizeof(T) + pass + 1) << LEDGER_BITS;
  }

  __device__ void post_count(uint pass, uint tile, uint count) {
    post_word(tile_row(tile), 0, tile_stamp(pass, tile) + count);
    atomicAdd(squad_row(tile / SQUAD), (1u << LEDGER_BITS) + count);
  }

  // Starts to read the words of this batch that are still missing.
  __device__ void look_again() {
#pragma unroll
    for (uint i = 0; i < LEDGER_BATCH; ++i) {
      if (is_missing(seen[i] ^ stamp)) seen[i] = peek_word(unread, i * RADIX);
    }
  }

  __device__ void open_batch() {
#pragma unroll
    for (uint i = 0; i < LEDGER_BATCH; ++i) {
      seen[i] = stamp;
      if (i < rows_left) seen[i] = peek_word(unread, i * RADIX);
    }
  }

  // The running sum already covers the squads before that of the tile `earlier`.
  __device__ void begin_gathering(uint pass, uint earlier, uint tile) {
    unread = minds_squads() ? squad_row(earlier / SQUAD) : tile_row(tile / SQUAD * SQUAD);
    rows_left = minds_squads() ? tile / SQUAD - earlier / SQUAD : tile % SQUAD;
    stamp = minds_squads() ? SQUAD << LEDGER_BITS : tile_stamp(pass, tile);
    open_batch();
  }

  // Returns the sum of the rows. If patience runs out, it lacks the last `rows_left`.
  __device__ uint end_gathering(uint patience) {
    uint sum = 0;
#pragma unroll 1
    for (uint look = 0; look < patience; ++look) {
      uint marks = 0;
      uint of_batch = 0;
#pragma unroll
      for (uint i = 0; i < LEDGER_BATCH; ++i) {
        marks |= seen[i] ^ stamp;
        of_batch += seen[i];
      }
      if (__any_sync(ALL_LANES, is_missing(marks))) {
        look_again();
        continue;
      }
      sum += of_batch - LEDGER_BATCH * stamp;
      rows_left -= min(rows_left, LEDGER_BATCH);
      if (!__any_sync(ALL_LANES, rows_left != 0)) break;
      unread = unread + LEDGER_BATCH * RADIX;
      open_batch();
    }
    return sum;
  }
};

}  // namespace kernels

#endif
