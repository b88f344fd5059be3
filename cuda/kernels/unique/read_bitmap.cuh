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
  // The bitmap has no more words than there are keys.
  const uint chunks = min(p.most_chunks, (p.count + CHUNK_ROWS * SUBGROUP_WIDTH - 1) / (CHUNK_ROWS * SUBGROUP_WIDTH));
  // Room for the keys of a row of words that is at most a quarter full.
  constexpr uint ROOM = SUBGROUP_WIDTH * 8;
  constexpr uint BATCH = 4;

  __shared__ uint gathered[WRITE != 0 ? THREADS * 8 : 1];

  // Lists the keys of a word's bits, which end at `end` in `gathered`.
  const auto list_bits = [&](uint own_word, uint end, uint base) {
#pragma unroll 1
    for (uint word = own_word; word != 0;) {
      const uint bit = 31 - __clz(word);
      word ^= 1u << bit;
      --end;
      gathered[end] = base + bit;
    }
  };

  // All lanes store the subgroup's list.
  const auto store_list = [&](uint count, uint place, T high_bits) {
    subgroup_barrier();
#pragma unroll 1
    for (uint first = lane_index(); first < count; first += BATCH * SUBGROUP_WIDTH) {
      T* target = values + (place + first);
      uint keys[BATCH];
#pragma unroll
      for (uint b = 0; b < BATCH; ++b) keys[b] = gathered[subgroup_index() * ROOM + first + b * SUBGROUP_WIDTH];
#pragma unroll
      for (uint b = 0; b < BATCH; ++b) {
        if (b * SUBGROUP_WIDTH < count - first) target[b * SUBGROUP_WIDTH] = high_bits | T(keys[b]);
      }
    }
    subgroup_barrier();
  };

  // The lanes take a bit each. Each lane's own keys start at its `base`, and end at `end`.
  const auto store_dense_row = [&](uint word, uint end, uint base, T high_bits) {
#pragma unroll 1
    for (uint bit = lane_index(); bit < 32 * SUBGROUP_WIDTH; bit += SUBGROUP_WIDTH) {
      const uint from_here = __shfl_sync(ALL_LANES, word, bit / 32) >> (bit % 32);
      const uint at = __shfl_sync(ALL_LANES, end, bit / 32) - __popc(from_here);
      if (from_here % 2 != 0) values[at] = high_bits | T(base - lane_index() * 32 + bit);
    }
  };

  // Stores the keys of two rows of words from `place` on, and returns their number. Sparse rows are listed first, both
  // at once if they fit.
  const auto write_rows = [&](uint even, uint odd, uint base, uint place, T high_bits) -> uint {
    const uint ends = subgroup_inclusive_sum(uint(__popc(even) + (__popc(odd) << 16)));
    const uint sizes = __shfl_sync(ALL_LANES, ends, SUBGROUP_WIDTH - 1);
    const uint even_count = sizes % 65536;
    const uint count = even_count + (sizes >> 16);
    const uint even_end = ends % 65536;
    const uint odd_end = even_count + (ends >> 16);
    const bool sparse = max(even_count, sizes >> 16) <= ROOM;
    const bool together = count <= ROOM;
    const uint room = subgroup_index() * ROOM;
    list_bits(sparse ? even : 0, room + even_end, base);
    list_bits(together ? odd : 0, room + odd_end, base + 32 * SUBGROUP_WIDTH);
    store_list(together ? count : sparse ? even_count : 0, place, high_bits);
    // Differs: at lavapipe's narrow widths, all subgroups must pass equally many barriers.
    if (!together || SUBGROUP_WIDTH < 32) {
      list_bits(sparse && !together ? odd : 0, room + (ends >> 16), base + 32 * SUBGROUP_WIDTH);
      store_list(sparse && !together ? sizes >> 16 : 0, place + even_count, high_bits);
    }
    if (!sparse) {
      store_dense_row(even, place + even_end, base, high_bits);
      store_dense_row(odd, place + odd_end, base + 32 * SUBGROUP_WIDTH, high_bits);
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
      const uint base = (((first + r * SUBGROUP_WIDTH) * 32) ^ p.flip) & mask;
      place += write_rows(even, odd, uint(common_bits) | base, place, common_bits & ~T(~0u));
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
