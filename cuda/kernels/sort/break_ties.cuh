// Follows passes that left the low digits out. Keys that tie in the other digits now lie together, so each key moves
// back by one for every greater key before it, and on by one for every lesser key after it. That is stable.
// A thread ranks one vector of keys against its neighbours, outwards until the tie ends, however far that is.
// Differs: GLSL's helpers are functions over globals; CUDA's are lambdas, which see the template arguments.
// Removes: two reads and a write of the keys for each digit left out. Remains: comparing all pairs within a tie.
// Instances: <u32|u64, TIE_THREADS, 0|1|2>
#include "sort/passes.cuh"

namespace kernels::sort {

template <class T, uint THREADS, uint VALUE_WORDS>
__global__ void __launch_bounds__(THREADS)
    break_ties(const T* given, T* sorted, T* spare, const uint* given_values, uint* sorted_values, uint* spare_values,
               const uint* __restrict__ state, TieParams p) {
  constexpr uint RANKERS = THREADS - 2 * TIE_HALO;  // the other threads only stage the halo
  constexpr uint TILE = RANKERS * VECTOR_SIZE<T>;
  constexpr uint NONE = ~0u;

  __shared__ Vector<T> staged[THREADS];
  __shared__ uint origins[TILE];  // of the key for each place, in `staged`; NONE if it comes from another tile

  const T* source;
  const uint* source_values;
  T low_digits;
  uint own_vector;
  Vector<T> own;
  uint places[VECTOR_SIZE<T>];

  const auto last_vector = [&]() -> uint { return (p.count - 1) / VECTOR_SIZE<T>; };

  // Outside the array, this repeats the last key.
  const auto fetch = [&](uint vector) -> Vector<T> {
    if (vector < p.count / VECTOR_SIZE<T>) return load_vector(source, vector * VECTOR_SIZE<T>);
    Vector<T> keys;
#pragma unroll
    for (uint e = 0; e < VECTOR_SIZE<T>; ++e) keys[e] = source[min(vector * VECTOR_SIZE<T> + e, p.count - 1)];
    return keys;
  };

  // Past the end, keys are the highest there is, and so stay where they are.
  const auto in_order = [&](Vector<T> keys, uint vector) -> Vector<T> {
#pragma unroll
    for (uint e = 0; e < VECTOR_SIZE<T>; ++e) {
      const T key = p.floats != 0 ? ordered_float(keys[e]) : keys[e] + T(p.flip);
      keys[e] = vector * VECTOR_SIZE<T> + e < p.count ? key : ~T(0);
    }
    return keys;
  };

  // Moves this thread's keys past the others, and returns whether the tie may go on beyond those.
  const auto overtake = [&](bool onwards, Vector<T> others) -> bool {
#pragma unroll
    for (uint e = 0; e < VECTOR_SIZE<T>; ++e) {
#pragma unroll
      for (uint o = 0; o < VECTOR_SIZE<T>; ++o) {
        if (onwards && others[o] < own[e]) ++places[e];
        if (!onwards && others[o] > own[e]) --places[e];
      }
    }
    const uint edge = onwards ? VECTOR_SIZE<T> - 1 : 0;
    return (others[edge] ^ own[edge]) <= low_digits;
  };

  const auto rank_one_way = [&](bool onwards) {
    const uint room = onwards ? last_vector() - own_vector : own_vector;
    const uint stride = onwards ? 1 : ~0u;
    bool tied = true;
    uint away = 1;
#pragma unroll 1
    for (; tied && away <= min(room, TIE_HALO); ++away) {
      tied = overtake(onwards, staged[TIE_HALO + threadIdx.x + away * stride]);
    }
#pragma unroll 1
    for (; tied && away <= room; ++away) {
      const uint vector = own_vector + away * stride;
      tied = overtake(onwards, in_order(fetch(vector), vector));
    }
  };

  const auto put = [&](uint place, T key, uint from) {
    sorted[place] = p.floats != 0 ? from_sort_order(key) : key + T(p.flip);
#pragma unroll
    for (uint word = 0; word != VALUE_WORDS; ++word) {
      sorted_values[place * VALUE_WORDS + word] = __ldg(&source_values[from * VALUE_WORDS + word]);
    }
  };

  const uint thread = threadIdx.x;
  const uint passes = state[STATE_PASSES];
  if (group_index() >= p.groups || passes >> sizeof(T) == 0) return;
  source = pass_source(passes, sizeof(T), given, sorted, spare);
  source_values = pass_source(passes, sizeof(T), given_values, sorted_values, spare_values);
  low_digits = (T(1) << (8 * state[STATE_CUT])) - 1;
  const uint slot = (thread + TIE_HALO) % THREADS;
  for (uint place = thread; place < TILE; place += THREADS) origins[place] = NONE;

  Vector<T> ahead = fetch(group_index() * RANKERS + slot - TIE_HALO);
#pragma unroll 1
  for (uint first = group_index() * TILE; first < p.count; first += p.groups * TILE) {
    // 1. Stage the tile and its halo, and start loading the next.
    own_vector = first / VECTOR_SIZE<T> + slot - TIE_HALO;
    own = in_order(ahead, own_vector);
    staged[slot] = own;
    ahead = fetch(own_vector + p.groups * RANKERS);
    __syncthreads();

    // 2. Find each key's place. The few that leave the tile are written at once.
    if (thread < RANKERS && own_vector <= last_vector()) {
#pragma unroll
      for (uint e = 0; e < VECTOR_SIZE<T>; ++e) {
        places[e] = own_vector * VECTOR_SIZE<T>;
#pragma unroll
        for (uint o = 0; o < VECTOR_SIZE<T>; ++o) places[e] += uint(o < e ? own[o] <= own[e] : own[o] < own[e]);
      }
      rank_one_way(false);
      rank_one_way(true);
#pragma unroll
      for (uint e = 0; e < VECTOR_SIZE<T>; ++e) {
        if (places[e] - first < TILE) {
          origins[places[e] - first] = slot * VECTOR_SIZE<T> + e;
        } else {
          put(places[e], own[e], own_vector * VECTOR_SIZE<T> + e);
        }
      }
    }
    __syncthreads();

    // 3. Write the others in the order of their places, which fills whole sectors.
    if (thread < RANKERS) {
#pragma unroll
      for (uint e = 0; e < VECTOR_SIZE<T>; ++e) {
        const uint place = e * RANKERS + thread;
        const uint origin = origins[place];
        origins[place] = NONE;
        if (origin != NONE && first + place < p.count) {
          put(first + place, staged[origin / VECTOR_SIZE<T>][origin % VECTOR_SIZE<T>],
              first + origin - TIE_HALO * VECTOR_SIZE<T>);
        }
      }
    }
    __syncthreads();
  }
}

}  // namespace kernels::sort
