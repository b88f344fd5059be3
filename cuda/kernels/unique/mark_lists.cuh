// Follows `split_lists`, if that succeeded. A workgroup marks all the keys of one bucket in shared memory, and writes
// that part of the bitmap whole. It also calls off the launches that would have done so the other way.
// Removes: clearing the bitmap, global atomics, and reading it to count its bits. Remains: memory bandwidth.
// Instances: <u32, LIST_THREADS, LIST_BATCH>
#include "common/pointers.cuh"
#include "common/subgroup.cuh"
#include "params/unique.h"

namespace kernels::unique {

template <class T, uint THREADS, uint BATCH>
__global__ void __launch_bounds__(THREADS)
    mark_lists(const T* __restrict__ lists, const uint* __restrict__ sizes, uint* state, uint* __restrict__ bitmap,
               uint* __restrict__ counts, uint room) {
  constexpr uint BUCKET_WORDS = (1u << BUCKET_BITS) / 32;
  constexpr uint CHUNK = CHUNK_ROWS * SUBGROUP_WIDTH;

  __shared__ Vector<T> marks[BUCKET_WORDS / 4];

  const uint thread = threadIdx.x;
  if (state[STATE_LISTED] != FOR_BITMAP) return;
  const uint spare_bits = 32 - state[STATE_SPAN];
  if (group_index() == 0 && thread == 0) state[STATE_PASSES] = ALREADY_MARKED;
  for (uint v = thread; v < BUCKET_WORDS / 4; v += THREADS) marks[v] = splat(0);

#pragma unroll 1
  for (uint bucket = group_index(); bucket < 65536u >> spare_bits; bucket += group_count()) {
    // 1. Mark the keys of the bucket's lists, which are several if the keys have fewer than 32 varying bits.
    __syncthreads();
    const uint first_list = bucket % RADIX * RADIX + (bucket / RADIX << spare_bits);
#pragma unroll 1
    for (uint list = first_list; list < first_list + (1u << spare_bits); ++list) {
      const uint size = sizes[list];
#pragma unroll 1
      for (uint first = 8 * thread; first < size; first += 8 * BATCH * THREADS) {
        Vector<T> eights[BATCH];
#pragma unroll
        for (uint b = 0; b < BATCH; ++b) {
          eights[b] = load_vector(lists, list * (room / 2) + min(first + 8 * b * THREADS, size - 1) / 8 * 4);
        }
#pragma unroll
        for (uint b = 0; b < BATCH; ++b) {
          if (first + 8 * b * THREADS >= size) break;
#pragma unroll
          for (uint e = 0; e < 8; ++e) {
            const uint key = (eights[b][e / 2] >> e % 2 * 16) % 65536;
            atomicOr(&marks[key / 128][key / 32 % 4], uint(first + 8 * b * THREADS + e < size) << key % 32);
          }
        }
      }
    }
    __syncthreads();

    // 2. A subgroup writes a chunk of the marks, counts them, and clears them for the next bucket.
#pragma unroll 1
    for (uint first = subgroup_index() * CHUNK; first < BUCKET_WORDS; first += CHUNK_ROWS * THREADS) {
      uint count = 0;
#pragma unroll
      for (uint r = 0; r < CHUNK_ROWS; r += 4) {
        const uint at = first + r * SUBGROUP_WIDTH + 4 * lane_index();
        const Vector<T> four = marks[at / 4];
        marks[at / 4] = splat(0);
        store_vector(bitmap, bucket * BUCKET_WORDS + at, four);
#pragma unroll
        for (uint e = 0; e < 4; ++e) count += __popc(four[e]);
      }
      count = subgroup_sum(count);
      if (lane_index() == 0) counts[(bucket * BUCKET_WORDS + first) / CHUNK] = count;
    }
  }
}

}  // namespace kernels::unique
