// Turns set bits back into keys. A subgroup takes a chunk of words, and is launched twice: to count its bits, and
// after a scan of those counts, with WRITE, to store their keys.
// Removes: scattered stores, by gathering a row's keys in shared memory. Remains: lanes waiting for the fullest word.
// Instances: <u32|u64, UNIQUE_THREADS, 0|1>
#include "common/pointers.cuh"
#include "common/subgroup.cuh"
#include "params/unique.h"

namespace kernels::unique {

template <class T, uint THREADS, uint WRITE>
__global__ void __launch_bounds__(THREADS)
    read_bitmap(const T* __restrict__ given, const uint* __restrict__ state, const uint* __restrict__ bitmap,
                uint* __restrict__ counts, T* __restrict__ values, uint* __restrict__ total, UniqueParams p) {
  // Room for the keys of a row of words that is at most a quarter full.
  constexpr uint ROOM = SUBGROUP_WIDTH * 8;

  __shared__ uint gathered[WRITE != 0 ? THREADS * 8 : 1];

  const uint chunk = group_index() * (THREADS / SUBGROUP_WIDTH) + subgroup_index();
  const uint span = state[STATE_SPAN];
  if (chunk >= p.chunks || span == 0) return;
  const uint first = chunk * CHUNK_ROWS * SUBGROUP_WIDTH + lane_index();
  if (WRITE != 0 && first == 0) total[0] = counts[p.chunks - 1];
  if (first >= 1u << (span - 5)) {
    if (WRITE == 0 && lane_index() == 0) counts[chunk] = 0;
    return;
  }

  // 1. Load the chunk.
  uint words[CHUNK_ROWS];
#pragma unroll
  for (uint r = 0; r < CHUNK_ROWS; ++r) {
    words[r] = bitmap[first + r * SUBGROUP_WIDTH];
  }

  // 2. The first launch only counts.
  if (WRITE == 0) {
    uint count = 0;
#pragma unroll
    for (uint r = 0; r < CHUNK_ROWS; ++r) count += __popc(words[r]);
    count = subgroup_sum(count);
    if (lane_index() == 0) counts[chunk] = count;
    return;
  }

  // Above the span, every key has the same bits.
  const uint mask = ~0u >> (32 - span);
  const T common_bits = given[0] & ~T(mask);
  const uint room = subgroup_index() * ROOM;
  uint place = chunk != 0 ? counts[chunk - 1] : 0;
#pragma unroll
  for (uint r = 0; r < CHUNK_ROWS; ++r) {
    uint end = subgroup_inclusive_sum(uint(__popc(words[r])));
    const uint count = __shfl_sync(ALL_LANES, end, SUBGROUP_WIDTH - 1);
    const uint base = (((first + r * SUBGROUP_WIDTH) * 32) ^ p.flip) & mask;
    const bool sparse = count <= ROOM;

    // 3. In a sparse row, each lane lists its word's bits, and then all store the list.
#pragma unroll 1
    for (uint word = sparse ? words[r] : 0; word != 0;) {
      const uint bit = 31 - __clz(word);
      word ^= 1u << bit;
      --end;
      gathered[room + end] = base + bit;
    }
    subgroup_barrier();
#pragma unroll 1
    for (uint i = lane_index(); i < (sparse ? count : 0); i += SUBGROUP_WIDTH) {
      values[place + i] = common_bits | T(gathered[room + i]);
    }
    subgroup_barrier();

    // 4. In a dense row, the lanes take a bit each.
    if (!sparse) {
#pragma unroll 1
      for (uint bit = lane_index(); bit < 32 * SUBGROUP_WIDTH; bit += SUBGROUP_WIDTH) {
        const uint from_here = __shfl_sync(ALL_LANES, words[r], bit / 32) >> (bit % 32);
        const uint at = __shfl_sync(ALL_LANES, end, bit / 32) - __popc(from_here);
        if (from_here % 2 != 0) values[place + at] = common_bits | T(base - lane_index() * 32 + bit);
      }
    }
    place += count;
  }
}

}  // namespace kernels::unique
