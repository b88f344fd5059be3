// Takes the place of the second pass, if keys are spread evenly. A workgroup takes all the keys that share the first
// pass's digit, and deals their low halves out to 256 lists of fixed room, in any order. Each list has a ring in shared
// memory, which is written a sector at a time. If a ring or a list overflows, all workgroups give up, and the second
// pass runs after all.
// FOR_SORT, a list is a bucket. FOR_BITMAP, the first digit is byte 2, and the top 8 other varying bits pick the list.
// Removes: a count of the keys, and half of a write and a read. Remains: bank conflicts in two atomics a key.
// Instances: <u32, SPLIT_RING, SPLIT_ITEMS, SPLIT_ROUNDS, FOR_BITMAP|FOR_SORT>
#include "common/pointers.cuh"
#include "params/sort.h"

namespace kernels::sort {

template <class T, uint RING, uint ITEMS, uint ROUNDS, uint USE>
__global__ void __launch_bounds__(SPLIT_THREADS, 2)
    split_lists(const T* __restrict__ source, const uint* __restrict__ totals, T* __restrict__ lists,
                uint* __restrict__ sizes, uint* state, ListParams p) {
  constexpr uint TILE = SPLIT_THREADS * ITEMS * ROUNDS;
  constexpr uint VECTORS = ITEMS * ROUNDS / 4;

  __shared__ Vector<T> rings[RADIX * RING / 8];
  __shared__ uint bits_taken[RADIX];  // of each ring, by all the keys so far
  __shared__ uint begin;
  __shared__ uint end;
  __shared__ uint going_on;
  __shared__ uint longest;

  uint spare_bits;   // the top bits that do not vary
  uint written = 0;  // keys of the thread's list

  const auto digit_in = [&](T key) -> uint {
    return (USE == FOR_SORT ? key >> (24 - spare_bits) : key >> 24 << spare_bits | key % 65536 << spare_bits >> 16) %
           RADIX;
  };

  // A key that is not `valid` takes no room in its ring, and adds no bits.
  const auto take_bits = [&](T key, bool valid) -> uint {
    return atomicAdd(&bits_taken[digit_in(key)], valid ? 16 : 0);
  };

  const auto put_half = [&](T key, bool valid, uint bit) {
    const uint kept = valid ? 65535u >> (USE == FOR_SORT ? spare_bits : 0) : 0;
    const uint word = digit_in(key) * (RING / 2) | bit / 32 % (RING / 2);
    // Differs: GLSL cannot view an array of vectors as one of words.
    atomicOr(&reinterpret_cast<uint*>(rings)[word], ((key ^ p.inverted) & kept) << bit % 32);
  };

  // Rings start at different sectors, so that those which fill in step use different banks.
  const auto start_of = [&](uint digit) -> uint { return digit * LIST_SECTOR % RING; };

  // Writes sectors of a ring to its list, while at least `least` keys are left. Two threads take half a sector each.
  const auto write_ring = [&](uint list, uint least) {
    const uint digit = threadIdx.x / 2;
    const uint count = bits_taken[digit] / 16 - start_of(digit);
    const bool fits = count <= min(written + RING, p.room);
    if (!fits) atomicAnd(&going_on, 0u);
#pragma unroll 1
    for (; fits && written + least <= count; written += LIST_SECTOR) {
      const uint v = digit * (RING / 8) + (written + start_of(digit)) % RING / 8 + threadIdx.x % 2;
      store_vector(lists, list * (p.room / 2) + written / 2 + threadIdx.x % 2 * 4, rings[v]);
      rings[v] = splat(0);
    }
  };

  // Past the end, each lane takes other keys again, so that their atomics, which add nothing, do not queue up.
  const auto fetch = [&](uint at, uint last) -> Vector<T> {
    return load_vector(source, at <= last ? at : min(4 * threadIdx.x, last));
  };

  const uint thread = threadIdx.x;
  const uint group = group_index();
  if (state[STATE_LIST_USE] != USE || group >= RADIX) return;
  if (thread == 0) {
    begin = 0;
    end = 0;
    longest = 0;
    going_on = atomicOr(&state[STATE_LISTED], 0u);
  }
  __syncthreads();
  if (going_on == 0) return;

  // 1. Find the workgroup's keys from the first pass's totals, and empty the rings.
  for (uint v = thread; v < RADIX * RING / 8; v += SPLIT_THREADS) rings[v] = splat(0);
  if (thread < RADIX) bits_taken[thread] = 16 * start_of(thread);
  uint total = 0;
  for (uint band = thread / RADIX; band < p.bands; band += 2) total += totals[band * RADIX + thread % RADIX];
  if ((thread ^ p.inverted) % RADIX < group) atomicAdd(&begin, total);
  if ((thread ^ p.inverted) % RADIX <= group) atomicAdd(&end, total);
  __syncthreads();
  spare_bits = USE == FOR_SORT ? 16 - state[STATE_LOW_BITS] : 32 - state[STATE_SPAN];
  const uint flip = ((spare_bits == 0 ? p.sign : 0) ^ p.inverted) >> 24;
  const uint list = group * RADIX + (thread / 2 ^ flip);

  // 2. Start loading the whole vectors. The first eight threads deal the keys at the two ends.
  const uint first_whole = min((begin + 3) / 4 * 4, end);
  const uint stop = max(end / 4 * 4, first_whole);
  const uint last = max(end / 4, 1u) * 4 - 4;
  Vector<T> ahead[VECTORS];
#pragma unroll
  for (uint v = 0; v < VECTORS; ++v) ahead[v] = fetch(first_whole + 4 * (v * SPLIT_THREADS + thread), last);
  const uint edge = thread < 4 ? begin + thread : stop + thread % 4;
  if (thread < 8 && edge < (thread < 4 ? first_whole : end)) {
    const T key = source[edge];
    put_half(key, true, take_bits(key, true));
  }
  uint others_go_on = 1;

#pragma unroll 1
  for (uint first = first_whole; first < stop; first += TILE) {
    // 3. Start loading the next tile, and the word that says whether another workgroup has given up.
    const bool all_go_on = others_go_on != 0;
    Vector<T> keys[VECTORS];
#pragma unroll
    for (uint v = 0; v < VECTORS; ++v) {
      keys[v] = ahead[v];
      ahead[v] = fetch(first + TILE + 4 * (v * SPLIT_THREADS + thread), last);
    }
    if (thread == 0) others_go_on = atomicOr(&state[STATE_LISTED], 0u);

      // 4. Deal the tile out, in rounds that fill a ring by a sector at most, on average.
#pragma unroll
    for (uint round = 0; round < ROUNDS; ++round) {
      uint bits[ITEMS];
#pragma unroll
      for (uint i = 0; i < ITEMS; ++i) {
        const uint k = round * ITEMS + i;
        bits[i] = take_bits(keys[k / 4][k % 4], first + 4 * (k / 4 * SPLIT_THREADS + thread) < stop);
      }
#pragma unroll
      for (uint i = 0; i < ITEMS; ++i) {
        const uint k = round * ITEMS + i;
        put_half(keys[k / 4][k % 4], first + 4 * (k / 4 * SPLIT_THREADS + thread) < stop, bits[i]);
      }
      __syncthreads();
      write_ring(list, LIST_SECTOR);
      if (!all_go_on) atomicAnd(&going_on, 0u);
      __syncthreads();
    }
    if (going_on == 0) break;
  }
  __syncthreads();
  write_ring(list, 1);
  __syncthreads();

  // 5. Report the failure, which calls the sort's other steps back on, or else the lists' sizes.
  if (going_on == 0) {
    if (thread == 0) atomicAnd(&state[STATE_LISTED], 0u);
    if (thread == 0 && USE == FOR_SORT) atomicOr(&state[STATE_PASSES], 2u | 1u << sizeof(T));
  } else if (thread < RADIX) {
    const uint digit = thread ^ flip;
    const uint size = bits_taken[thread] / 16 - start_of(thread);
    sizes[USE == FOR_SORT ? digit * RADIX + group : group * RADIX + digit] = size;
    if (USE == FOR_SORT) atomicAdd(&state[STATE_LIST_TOTALS + digit], size);
    if (USE == FOR_SORT) atomicMax(&longest, size);
  }
  __syncthreads();
  if (thread == 0 && USE == FOR_SORT) atomicMax(&state[STATE_LONGEST], longest);
}

}  // namespace kernels::sort
