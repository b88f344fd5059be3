// Finds an interval's keys among the tiles that `deal_tiles` has grouped. Each thread looks after one tile's piece.
// The keys are taken a batch at a time, and in each row of 32 of a batch, a bit marks where a piece starts.
#ifndef TWINBENCH_SORT_PIECES_CUH
#define TWINBENCH_SORT_PIECES_CUH

#include "common/collectives.cuh"
#include "params/sort.h"

namespace kernels {

// For the pieces that are not empty: what turns a place in the interval into one among the dealt keys.
template <uint THREADS>
__shared__ uint piece_shifts[THREADS];
template <uint THREADS, uint ITEMS>
__shared__ uint row_marks[THREADS * ITEMS / 32];
template <uint THREADS, uint ITEMS>
__shared__ uint row_pieces[THREADS * ITEMS / 32];  // the one that holds the row's first key
__shared__ uint interval_size;

template <uint THREADS, uint ITEMS>
struct Pieces {
  uint begin;  // of the interval among the sorted keys
  uint size;
  uint piece_number;
  uint piece_start;
  uint piece_end;

  __device__ void find_pieces(SmallSortParams p, const uint* pieces) {
    const uint tile_start = threadIdx.x * p.tile;
    const uint piece = tile_start < p.count ? pieces[threadIdx.x * p.intervals + group_index()] : 0;
    const uint length = piece >> 16;
    const uint before = workgroup_exclusive_sum<THREADS>(length << 10 | min(length, 1u));
    piece_number = before % 1024;
    piece_start = before >> 10;
    piece_end = piece_start + length;
    if (length != 0) piece_shifts<THREADS>[piece_number] = tile_start + piece % 65536 - piece_start;
    if (threadIdx.x == THREADS - 1) interval_size = piece_end;
    __syncthreads();
    size = interval_size;
    begin = workgroup_sum<THREADS>(piece % 65536);
  }

  // For the batch that starts at `first`. Needs a barrier after the last call of `locate`.
  __device__ void mark_rows(uint first) {
    const uint last = first + THREADS * ITEMS;
    const uint from = min(max(piece_start, first), last) - first;
    const uint to = min(max(piece_end, first), last) - first;
    if (threadIdx.x < THREADS * ITEMS / 32) row_marks<THREADS, ITEMS>[threadIdx.x] = 0;
    for (uint row = (from + 31) / 32; 32 * row < to; ++row) row_pieces<THREADS, ITEMS>[row] = piece_number;
    __syncthreads();
    if (from < to && from % 32 != 0) atomicOr(&row_marks<THREADS, ITEMS>[from / 32], 1u << from % 32);
    __syncthreads();
  }

  // Where among the dealt keys a key of that batch lies.
  __device__ uint locate(uint first, uint at) {
    const uint passed = __popc(row_marks<THREADS, ITEMS>[at / 32] << (31 - at % 32));
    return first + at + piece_shifts<THREADS>[row_pieces<THREADS, ITEMS>[at / 32] + passed];
  }
};

}  // namespace kernels

#endif
