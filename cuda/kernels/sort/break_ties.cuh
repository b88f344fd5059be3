// Follows passes that left the low digits out. Keys that tie in the other digits now lie together, so each key moves
// back by one for every greater key before it, and on by one for every lesser key after it. That is stable.
// A thread ranks one vector of keys against its neighbours, outwards until the tie ends, however far that is.
// Differs: GLSL's helpers are functions over globals; CUDA's are lambdas, which see the template arguments.
// Removes: two reads and a write of the keys for each digit left out. Remains: comparing all pairs within a tie.
// Instances: <u64, TIE_THREADS, 0|1|2>
#include "common/subgroup.cuh"
#include "sort/passes.cuh"

namespace kernels::sort {

template <class T, uint THREADS, uint VALUE_WORDS>
__global__ void __launch_bounds__(THREADS)
    break_ties(const T* given, T* sorted, T* spare, const uint* given_values, uint* sorted_values, uint* spare_values,
               const uint* __restrict__ state, const uint* counter, TieParams planned) {
  const TieParams p = with_live_count(counter, planned);
  constexpr uint RANKERS = THREADS - 2 * TIE_HALO;  // the other threads only stage the halo
  constexpr uint TILE = RANKERS * VECTOR_SIZE<T>;
  constexpr uint NONE = ~0u;

  __shared__ Vector<T> staged[THREADS];
  __shared__ uint origins[TILE];  // of the key for each place, in `staged`; NONE if it comes from another tile

  const T* source;
  const uint* source_values;
  T low_digits;
  uint tile_vector;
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
      const T key = sort_order(p.floats != 0, keys[e]) ^ T(p.flip);
      keys[e] = vector * VECTOR_SIZE<T> + e < p.count ? key : ~T(0);
    }
    return keys;
  };

  // Moves this thread's keys past the others.
  const auto overtake = [&](bool onwards, Vector<T> others) {
#pragma unroll
    for (uint e = 0; e < VECTOR_SIZE<T>; ++e) {
#pragma unroll
      for (uint o = 0; o < VECTOR_SIZE<T>; ++o) {
        if (onwards && others[o] < own[e]) ++places[e];
        if (!onwards && others[o] > own[e]) --places[e];
      }
    }
  };

  const auto tie_goes_on = [&](bool onwards, Vector<T> others) -> bool {
    const uint edge = onwards ? VECTOR_SIZE<T> - 1 : 0;
    return (others[edge] ^ own[edge]) <= low_digits;
  };

  // Every lane must call it. Keys past the end of a tie move nothing, so looking too far does no harm.
  const auto rank_one_way = [&](bool onwards, bool ranks) {
    const uint room = !ranks ? 0 : onwards ? last_vector() - own_vector : own_vector;
    const uint stride = onwards ? 1 : ~0u;
    bool tied = true;
#pragma unroll 1
    for (uint away = 1; tied && away <= min(room, TIE_HALO); ++away) {
      const Vector<T> others = staged[TIE_HALO + threadIdx.x + away * stride];
      overtake(onwards, others);
      tied = tie_goes_on(onwards, others);
    }

    // Beyond the halo, the subgroup loads a vector to a lane, and all lanes look at each. Distances count from the
    // lane that is rearmost in this direction.
    const uint lead = onwards ? lane_index() : SUBGROUP_WIDTH - 1 - lane_index();
    const uint rearmost = tile_vector + subgroup_index() * SUBGROUP_WIDTH + (onwards ? 0 : SUBGROUP_WIDTH - 1);
    tied = tied && room > TIE_HALO;
#pragma unroll 1
    for (uint row = TIE_HALO + 1; __any_sync(ALL_LANES, tied); row += SUBGROUP_WIDTH) {
      const uint vector = rearmost + (row + lane_index()) * stride;
      const Vector<T> loaded = in_order(fetch(vector), vector);
      Vector<T> others;
#pragma unroll 4
      for (uint lane = 0; lane < SUBGROUP_WIDTH; ++lane) {
#pragma unroll
        for (uint o = 0; o < VECTOR_SIZE<T>; ++o) others[o] = __shfl_sync(ALL_LANES, loaded[o], lane);
        if (row + lane > TIE_HALO + lead && row + lane <= room + lead) overtake(onwards, others);
      }
      tied = tied && tie_goes_on(onwards, others) && row + SUBGROUP_WIDTH <= room + lead;
    }
  };

  const auto put = [&](uint place, T key, uint from) {
    sorted[place] = p.floats != 0 ? from_sort_order(key ^ T(p.flip)) : key ^ T(p.flip);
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
    tile_vector = first / VECTOR_SIZE<T>;
    own_vector = tile_vector + slot - TIE_HALO;
    own = in_order(ahead, own_vector);
    staged[slot] = own;
    ahead = fetch(own_vector + p.groups * RANKERS);
    __syncthreads();

    // 2. Find each key's place. The few that leave the tile are written at once.
    const bool ranks = thread < RANKERS && own_vector <= last_vector();
#pragma unroll
    for (uint e = 0; e < VECTOR_SIZE<T>; ++e) {
      places[e] = own_vector * VECTOR_SIZE<T>;
#pragma unroll
      for (uint o = 0; o < VECTOR_SIZE<T>; ++o) places[e] += uint(o < e ? own[o] <= own[e] : own[o] < own[e]);
    }
    rank_one_way(false, ranks);
    rank_one_way(true, ranks);
    if (ranks) {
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
