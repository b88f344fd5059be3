// Takes the place of the second pass, if keys are spread evenly. A workgroup takes all the keys that share the first
// pass's digit, and deals their low halves out to 256 lists of fixed room, in any order. Each list has a ring in shared
// memory, which is written a sector at a time. If a ring or a list overflows, all workgroups give up, and the second
// pass runs after all.
// FOR_SORT, a list is a bucket. FOR_BITMAP, the first digit is byte 2, and the top 8 other varying bits choose the
// list. Removes: a count of the keys, and half of a write and a read. Remains: memory bandwidth.
// Types: u32
#version 460
#include "common/pointers.glsl"
#include "params/sort.h"

layout(constant_id = 0) const uint RING = 64;  // keys
layout(constant_id = 1) const uint ITEMS = 8;  // that a thread deals out between two writes
layout(constant_id = 2) const uint ROUNDS = 2;
layout(constant_id = 3) const uint USE = FOR_SORT;
layout(local_size_x = SPLIT_THREADS) in;
layout(push_constant) uniform Arguments {
  Pointer source, totals, lists, sizes, state;
  ListParams p;
};

const uint TILE = SPLIT_THREADS * ITEMS * ROUNDS;

shared Vector rings[RADIX * RING / 8];
shared uint counts[RADIX];
shared uint begin;
shared uint end;
shared uint going_on;
shared uint longest;

void main() {
  const uint thread = gl_LocalInvocationID.x;
  const uint group = group_index();
  if (group >= RADIX) return;
  if (thread == 0) {
    begin = 0;
    end = 0;
    longest = 0;
    going_on = atomicOr(Words(state).at[STATE_LISTED], 0u);
  }
  barrier();
  if (going_on != USE || (USE == FOR_SORT && load_word_early(state, STATE_CUT) != p.pass)) return;

  // 1. Find the workgroup's keys from the first pass's totals, and empty the rings.
  Vector zeros;
  [[unroll]] for (uint e = 0; e < 4; ++e) zeros[e] = 0;
  for (uint v = thread; v < RADIX * RING / 8; v += SPLIT_THREADS) rings[v] = zeros;
  if (thread < RADIX) counts[thread] = 0;
  uint total = 0;
  for (uint band = thread / RADIX; band < p.bands; band += 2) total += load_word(totals, band * RADIX + thread % RADIX);
  if (thread % RADIX < group) atomicAdd(begin, total);
  if (thread % RADIX <= group) atomicAdd(end, total);
  barrier();
  const uint stop = end;
  const uint last = max(stop, 1u) - 1;
  const uint spare_bits =
      USE == FOR_SORT ? 16 - load_word_early(state, STATE_LOW_BITS) : 32 - load_word_early(state, STATE_SPAN);
  const uint list = group * RADIX + thread / 2;  // two threads write each, half a sector apiece
  uint written = 0;
  uint others_go_on = 1;
  T ahead[ROUNDS * ITEMS];
  [[unroll]] for (uint i = 0; i < ROUNDS * ITEMS; ++i) ahead[i] =
      load(source, min(begin + i * SPLIT_THREADS + thread, last));

  [[dont_unroll]] for (uint first = begin; first < stop; first += TILE) {
    // 2. Start loading the next tile, and the word that says whether another workgroup has given up.
    const bool all_go_on = others_go_on != 0;
    T keys[ROUNDS * ITEMS];
    [[unroll]] for (uint i = 0; i < ROUNDS * ITEMS; ++i) {
      keys[i] = ahead[i] ^ p.flip;
      ahead[i] = load_early(source, min(first + TILE + i * SPLIT_THREADS + thread, last));
    }
    if (thread == 0) others_go_on = atomicOr(Words(state).at[STATE_LISTED], 0u);

    [[unroll]] for (uint round = 0; round < ROUNDS; ++round) {
      // 3. Append the low halves to the rings. A key past the end counts for none, and adds no bits.
      uint places[ITEMS];
      uint halves[ITEMS];
      [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
        const T key = keys[round * ITEMS + i];
        const uint valid = uint(first + (round * ITEMS + i) * SPLIT_THREADS + thread < stop);
        const uint digit =
            (USE == FOR_SORT ? key >> (24 - spare_bits) : key >> 24 << spare_bits | key % 65536 << spare_bits >> 16) %
            RADIX;
        places[i] = digit * RING + atomicAdd(counts[digit], valid) % RING;
        halves[i] = (key & 65535u >> (USE == FOR_SORT ? spare_bits : 0)) * valid;
      }
      [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
        atomicOr(rings[places[i] / 8][places[i] / 2 % 4], halves[i] << places[i] % 2 * 16);
      }
      barrier();

      // 4. Write the whole sectors, and at the end what is left.
      const uint count = counts[thread / 2];
      const bool fits = count <= min(written + RING, p.room);
      const uint least = round + 1 == ROUNDS && first + TILE >= stop ? 1 : LIST_SECTOR;
      if (!fits || !all_go_on) atomicAnd(going_on, 0u);
      [[dont_unroll]] for (; fits && written + least <= count; written += LIST_SECTOR) {
        const uint v = thread / 2 * (RING / 8) + written % RING / 8 + thread % 2;
        store_vector(lists, list * (p.room / 2) + written / 2 + thread % 2 * 4, rings[v]);
        rings[v] = zeros;
      }
      barrier();
    }
    if (going_on == 0) break;
  }

  // 5. Report the failure, which calls the sort's other steps back on, or else the lists' sizes.
  if (going_on == 0) {
    if (thread == 0) atomicAnd(Words(state).at[STATE_LISTED], 0u);
    if (thread == 0 && USE == FOR_SORT) atomicOr(Words(state).at[STATE_PASSES], 2u << p.pass | 1u << SIZEOF_T);
  } else if (thread < RADIX) {
    const uint size = counts[thread];
    store_word(sizes, USE == FOR_SORT ? thread * RADIX + group : group * RADIX + thread, size);
    if (USE == FOR_SORT) atomicAdd(Words(state).at[STATE_LIST_TOTALS + thread], size);
    if (USE == FOR_SORT) atomicMax(longest, size);
  }
  barrier();
  if (thread == 0 && USE == FOR_SORT) atomicMax(Words(state).at[STATE_LONGEST], longest);
}
