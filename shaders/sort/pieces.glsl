// Finds an interval's keys among the tiles that `deal_tiles` has grouped. Each thread looks after one tile's piece.
// The keys are taken a batch at a time, and in each row of 32 of a batch, a bit marks where a piece starts.
// Differs: with no templates, a shader declares THREADS and ITEMS before including this.
#include "common/collectives.glsl"
#include "params/sort.h"

// For the pieces that are not empty: what turns a place in the interval into one among the dealt keys.
shared uint piece_shifts[THREADS];
shared uint row_marks[THREADS * ITEMS / 32];
shared uint row_pieces[THREADS * ITEMS / 32];  // the one that holds the row's first key
shared uint interval_size;

uint begin;  // of the interval among the sorted keys
uint size;
uint piece_number;
uint piece_start;
uint piece_end;

void find_pieces(SmallSortParams p, Pointer pieces) {
  const uint tile_start = thread_index() * p.tile;
  const uint piece = tile_start < p.count ? load_word(pieces, thread_index() * p.intervals + group_index()) : 0;
  const uint length = piece >> 16;
  const uint before = workgroup_exclusive_sum(length << 10 | min(length, 1u));
  piece_number = before % 1024;
  piece_start = before >> 10;
  piece_end = piece_start + length;
  if (length != 0) piece_shifts[piece_number] = tile_start + piece % 65536 - piece_start;
  if (thread_index() == THREADS - 1) interval_size = piece_end;
  barrier();
  size = interval_size;
  begin = workgroup_sum(piece % 65536);
}

// For the batch that starts at `first`. Needs a barrier after the last call of `locate`.
void mark_rows(uint first) {
  const uint last = first + THREADS * ITEMS;
  const uint from = min(max(piece_start, first), last) - first;
  const uint to = min(max(piece_end, first), last) - first;
  if (thread_index() < THREADS * ITEMS / 32) row_marks[thread_index()] = 0;
  for (uint row = (from + 31) / 32; 32 * row < to; ++row) row_pieces[row] = piece_number;
  barrier();
  if (from < to && from % 32 != 0) atomicOr(row_marks[from / 32], 1u << from % 32);
  barrier();
}

// Where among the dealt keys a key of that batch lies.
uint locate(uint first, uint at) {
  const uint passed = bitCount(row_marks[at / 32] << (31 - at % 32));
  return first + at + piece_shifts[row_pieces[at / 32] + passed];
}
