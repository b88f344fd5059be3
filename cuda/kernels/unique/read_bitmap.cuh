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
                uint* __restrict__ counts, T* __restrict__ values, uint* __restrict__ total, const uint* counter,
                UniqueParams planned) {
  const UniqueParams p = with_live_count(counter, planned);
  // Of the keys, or of the bitmap if only that has any. It has no more words than there are keys.
  const uint chunks = min(p.most_chunks, (p.count + CHUNK_ROWS * SUBGROUP_WIDTH - 1) / (CHUNK_ROWS * SUBGROUP_WIDTH));
  // Room for the keys of a row of words that is at most a quarter full.
  constexpr uint ROOM = SUBGROUP_WIDTH * 8;

  __shared__ uint gathered[WRITE != 0 ? THREADS * 8 : 1];

  // Each lane lists its word's bits, which end at `end`, and then all store the list.
  const auto list_and_store = [&](uint own_word, uint end, uint count, uint base, uint place, T common_bits) {
    const uint room = subgroup_index() * ROOM;
#pragma unroll 1
    for (uint word = own_word; word != 0;) {
      const uint bit = 31 - __clz(word);
      word ^= 1u << bit;
      --end;
      gathered[room + end] = base + bit;
    }
    subgroup_barrier();
#pragma unroll 1
    for (uint i = lane_index(); i < count; i += SUBGROUP_WIDTH) {
      values[place + i] = common_bits | T(gathered[room + i]);
    }
    subgroup_barrier();
  };

  // Stores the keys of a row of words from `place` on, and returns their number. Each lane's keys start at its `base`.
  // A sparse row is listed; in a dense one, the lanes take a bit each.
  const auto write_row = [&](uint word, uint base, uint place, T common_bits) -> uint {
    const uint end = subgroup_inclusive_sum(uint(__popc(word)));
    const uint count = __shfl_sync(ALL_LANES, end, SUBGROUP_WIDTH - 1);
    const bool sparse = count <= ROOM;
    list_and_store(sparse ? word : 0, end, sparse ? count : 0, base, place, common_bits);
    if (!sparse) {
#pragma unroll 1
      for (uint bit = lane_index(); bit < 32 * SUBGROUP_WIDTH; bit += SUBGROUP_WIDTH) {
        const uint from_here = __shfl_sync(ALL_LANES, word, bit / 32) >> (bit % 32);
        const uint at = __shfl_sync(ALL_LANES, end, bit / 32) - __popc(from_here);
        if (from_here % 2 != 0) values[place + at] = common_bits | T(base - lane_index() * 32 + bit);
      }
    }
    return count;
  };

  const auto read_chunk = [&](uint chunk, uint span) {
    const uint first = chunk * CHUNK_ROWS * SUBGROUP_WIDTH + lane_index();
    if (WRITE != 0 && first == 0) total[0] = counts[chunks - 1];
    if (first >= 1u << (span - 5)) {
      if (WRITE == 0 && lane_index() == 0) counts[chunk] = 0;
      return;
    }

    // 1. The first launch only counts.
    if (WRITE == 0) {
      uint count = 0;
#pragma unroll
      for (uint r = 0; r < CHUNK_ROWS; ++r) count += __popc(bitmap[first + r * SUBGROUP_WIDTH]);
      count = subgroup_sum(count);
      if (lane_index() == 0) counts[chunk] = count;
      return;
    }

    // 2. The second writes two rows while it loads the next two. Unrolling further is slower in Vulkan.
    const uint mask = ~0u >> (32 - span);
    const T common_bits = given[0] & ~T(mask);  // above the span, every key has the same bits
    uint place = chunk != 0 ? counts[chunk - 1] : 0;
    uint next_even = bitmap[first];
    uint next_odd = bitmap[first + SUBGROUP_WIDTH];
#pragma unroll 1
    for (uint r = 0; r < CHUNK_ROWS; r += 2) {
      const uint even = next_even, odd = next_odd;
      next_even = bitmap[first + min(r + 2, CHUNK_ROWS - 2) * SUBGROUP_WIDTH];
      next_odd = bitmap[first + min(r + 2, CHUNK_ROWS - 2) * SUBGROUP_WIDTH + SUBGROUP_WIDTH];
      place += write_row(even, (((first + r * SUBGROUP_WIDTH) * 32) ^ p.flip) & mask, place, common_bits);
      place += write_row(odd, (((first + (r + 1) * SUBGROUP_WIDTH) * 32) ^ p.flip) & mask, place, common_bits);
    }
  };

  const uint span = state[STATE_SPAN];
  if (span == 0) return;
  // `mark_lists` has counted the chunks within the span, if it ran.
  const uint counted =
      WRITE == 0 && state[STATE_PASSES] == ALREADY_MARKED ? (1u << (span - 5)) / (CHUNK_ROWS * SUBGROUP_WIDTH) : 0;
  const uint own = counted + group_index() * (THREADS / SUBGROUP_WIDTH) + subgroup_index();
  for (uint chunk = own; chunk < chunks; chunk += group_count() * (THREADS / SUBGROUP_WIDTH)) {
    read_chunk(chunk, span);
    if (WRITE != 0 && !is_counted(counter)) return;
  }
}

}  // namespace kernels::unique
