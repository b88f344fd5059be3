// Takes the place of the second pass, if keys are spread evenly. A workgroup takes all the keys that share the first
// pass's digit, and deals their low halves out to 256 lists of fixed room, in any order. Each list has a ring in shared
// memory, which is written a sector at a time. If a ring or a list overflows, all workgroups give up, and the second
// pass runs after all.
// FOR_SORT, a list is a bucket. FOR_BITMAP, the first digit is byte 2, and the top 8 other varying bits choose the
// list. Removes: a count of the keys, and half of a write and a read. Remains: memory bandwidth.
// Instances: <u32, SPLIT_RING, SPLIT_ITEMS, SPLIT_ROUNDS, FOR_BITMAP|FOR_SORT>
#include "common/pointers.cuh"
#include "params/sort.h"

namespace kernels::sort {

template <class T, uint RING, uint ITEMS, uint ROUNDS, uint USE>
__global__ void __launch_bounds__(SPLIT_THREADS, 2)
    split_lists(const T* __restrict__ source, const uint* __restrict__ totals, T* __restrict__ lists,
                uint* __restrict__ sizes, uint* state, ListParams p) {
  constexpr uint TILE = SPLIT_THREADS * ITEMS * ROUNDS;

  __shared__ Vector<T> rings[RADIX * RING / 8];
  __shared__ uint counts[RADIX];
  __shared__ uint begin;
  __shared__ uint end;
  __shared__ uint going_on;
  __shared__ uint longest;

  const uint thread = threadIdx.x;
  const uint group = group_index();
  if (group >= RADIX) return;
  if (thread == 0) {
    begin = 0;
    end = 0;
    longest = 0;
    going_on = atomicOr(&state[STATE_LISTED], 0u);
  }
  __syncthreads();
  if (going_on != USE || (USE == FOR_SORT && state[STATE_CUT] != p.pass)) return;

  // 1. Find the workgroup's keys from the first pass's totals, and empty the rings.
  Vector<T> zeros;
#pragma unroll
  for (uint e = 0; e < 4; ++e) zeros[e] = 0;
  for (uint v = thread; v < RADIX * RING / 8; v += SPLIT_THREADS) rings[v] = zeros;
  if (thread < RADIX) counts[thread] = 0;
  uint total = 0;
  for (uint band = thread / RADIX; band < p.bands; band += 2) total += totals[band * RADIX + thread % RADIX];
  if (thread % RADIX < group) atomicAdd(&begin, total);
  if (thread % RADIX <= group) atomicAdd(&end, total);
  __syncthreads();
  const uint stop = end;
  const uint last = max(stop, 1u) - 1;
  const uint spare_bits = USE == FOR_SORT ? 16 - state[STATE_LOW_BITS] : 32 - state[STATE_SPAN];
  const uint list = group * RADIX + thread / 2;  // two threads write each, half a sector apiece
  uint written = 0;
  uint others_go_on = 1;
  T ahead[ROUNDS * ITEMS];
#pragma unroll
  for (uint i = 0; i < ROUNDS * ITEMS; ++i) ahead[i] = source[min(begin + i * SPLIT_THREADS + thread, last)];

#pragma unroll 1
  for (uint first = begin; first < stop; first += TILE) {
    // 2. Start loading the next tile, and the word that says whether another workgroup has given up.
    const bool all_go_on = others_go_on != 0;
    T keys[ROUNDS * ITEMS];
#pragma unroll
    for (uint i = 0; i < ROUNDS * ITEMS; ++i) {
      keys[i] = ahead[i] ^ p.flip;
      ahead[i] = source[min(first + TILE + i * SPLIT_THREADS + thread, last)];
    }
    if (thread == 0) others_go_on = atomicOr(&state[STATE_LISTED], 0u);

#pragma unroll
    for (uint round = 0; round < ROUNDS; ++round) {
      // 3. Append the low halves to the rings. A key past the end counts for none, and adds no bits.
      uint places[ITEMS];
      uint halves[ITEMS];
#pragma unroll
      for (uint i = 0; i < ITEMS; ++i) {
        const T key = keys[round * ITEMS + i];
        const uint valid = uint(first + (round * ITEMS + i) * SPLIT_THREADS + thread < stop);
        const uint digit =
            (USE == FOR_SORT ? key >> (24 - spare_bits) : key >> 24 << spare_bits | key % 65536 << spare_bits >> 16) %
            RADIX;
        places[i] = digit * RING + atomicAdd(&counts[digit], valid) % RING;
        halves[i] = (key & 65535u >> (USE == FOR_SORT ? spare_bits : 0)) * valid;
      }
#pragma unroll
      for (uint i = 0; i < ITEMS; ++i) {
        atomicOr(&rings[places[i] / 8][places[i] / 2 % 4], halves[i] << places[i] % 2 * 16);
      }
      __syncthreads();

      // 4. Write the whole sectors, and at the end what is left.
      const uint count = counts[thread / 2];
      const bool fits = count <= min(written + RING, p.room);
      const uint least = round + 1 == ROUNDS && first + TILE >= stop ? 1 : LIST_SECTOR;
      if (!fits || !all_go_on) atomicAnd(&going_on, 0u);
#pragma unroll 1
      for (; fits && written + least <= count; written += LIST_SECTOR) {
        const uint v = thread / 2 * (RING / 8) + written % RING / 8 + thread % 2;
        store_vector(lists, list * (p.room / 2) + written / 2 + thread % 2 * 4, rings[v]);
        rings[v] = zeros;
      }
      __syncthreads();
    }
    if (going_on == 0) break;
  }

  // 5. Report the failure, which calls the sort's other steps back on, or else the lists' sizes.
  if (going_on == 0) {
    if (thread == 0) atomicAnd(&state[STATE_LISTED], 0u);
    if (thread == 0 && USE == FOR_SORT) atomicOr(&state[STATE_PASSES], 2u << p.pass | 1u << sizeof(T));
  } else if (thread < RADIX) {
    const uint size = counts[thread];
    sizes[USE == FOR_SORT ? thread * RADIX + group : group * RADIX + thread] = size;
    if (USE == FOR_SORT) atomicAdd(&state[STATE_LIST_TOTALS + thread], size);
    if (USE == FOR_SORT) atomicMax(&longest, size);
  }
  __syncthreads();
  if (thread == 0 && USE == FOR_SORT) atomicMax(&state[STATE_LONGEST], longest);
}

}  // namespace kernels::sort
