// The passes sort every zero as +0 and every NaN as the same one. This gives them their own bits again: a stable sort
// leaves each kind together and in its original order, so a run that has any copies them from the input.
// Removes: float comparisons from the passes. Remains: a read of each run that has a -0 or a NaN.
// Instances: <u32|u64, RESTORE_THREADS>
#include "common/collectives.cuh"
#include "sort/passes.cuh"

namespace kernels::sort {

template <class T, uint THREADS>
__global__ void __launch_bounds__(THREADS)
    restore_floats(const T* __restrict__ given, T* __restrict__ sorted, const uint* __restrict__ surveys,
                   const uint* counter, SortParams planned) {
  const SortParams p = with_live_runs(counter, planned);
  constexpr uint VECTORS = 4;
  constexpr uint STRIDE = SUBGROUP_WIDTH * VECTOR_SIZE<T>;
  constexpr uint TILE = THREADS * VECTORS * VECTOR_SIZE<T>;

  __shared__ T staged[TILE];  // the tile's zeros, and from the end backwards its NaNs
  __shared__ uint first_zero;
  __shared__ uint first_nan;
  __shared__ uint tile_total;

  uint next_zero;
  uint next_nan;
  Vector<T> ahead[VECTORS];

  // Zeros are counted in the low half of a word, and NaNs in the high half.
  const auto kind_of = [](T key) -> uint {
    return magnitude_of(key) > INFINITY_BITS<T> ? 65536 : uint(magnitude_of(key) == 0);
  };

  // A subgroup owns one stretch of a tile, and its lanes take turns at 16 bytes.
  const auto index_of = [&](uint first, uint v) -> uint {
    return first + (subgroup_index() * VECTORS + v) * STRIDE + lane_index() * VECTOR_SIZE<T>;
  };

  const auto load_ahead = [&](uint first, uint end) {
#pragma unroll
    for (uint v = 0; v < VECTORS; ++v) ahead[v] = load_vector(given, index_of(first, v) < end ? index_of(first, v) : 0);
  };

  const uint thread = threadIdx.x;
  const uint run = group_index();
  if (run >= p.runs || surveys[run * SURVEY_WORDS + SURVEY_ALTERED] == 0) return;
  const uint begin = first_tile(p, run) * p.tile;
  const uint end = min(first_tile(p, run + 1) * p.tile, p.count);
  const uint whole_end = end / VECTOR_SIZE<T> * VECTOR_SIZE<T>;
  load_ahead(begin, whole_end);

  // 1. Zeros follow all negative keys, and NaNs come last, unless the sort descends. Earlier runs have theirs first.
  const bool descends = inversion(p.flip) != 0;
  if (thread == 0) {
    first_zero = descends ? p.count : 0;
    first_nan = descends ? 0 : p.count;
  }
  __syncthreads();
  for (uint other = thread; other < p.runs; other += THREADS) {
    const uint* survey = surveys + other * SURVEY_WORDS;
    const uint zeros = survey[SURVEY_ZEROS];
    const uint nans = survey[SURVEY_NANS];
    const uint negatives = survey[SURVEY_NEGATIVES];
    atomicAdd(&first_zero, (descends ? 0 - negatives - zeros : negatives) + (other < run ? zeros : 0));
    atomicAdd(&first_nan, (descends ? 0 : 0 - nans) + (other < run ? nans : 0));
  }
  __syncthreads();
  next_zero = first_zero;
  next_nan = first_nan;

#pragma unroll 1
  for (uint first = begin; first < whole_end; first += TILE) {
    // 2. Count those before each vector in the subgroup's stretch.
    Vector<T> keys[VECTORS];
    uint befores[VECTORS];
    uint count = 0;
#pragma unroll
    for (uint v = 0; v < VECTORS; ++v) {
      uint own = 0;
#pragma unroll
      for (uint e = 0; e < VECTOR_SIZE<T>; ++e) {
        keys[v][e] = index_of(first, v) < whole_end ? ahead[v][e] : T(1);
        own += kind_of(keys[v][e]);
      }
      const uint inclusive = subgroup_inclusive_sum(own);
      befores[v] = count + inclusive - own;
      count += __shfl_sync(ALL_LANES, inclusive, SUBGROUP_WIDTH - 1);
    }
    load_ahead(first + TILE, whole_end);
    const uint earlier = sum_of_subgroups<THREADS>(count, subgroup_index());
    if (thread == THREADS - 1) tile_total = earlier + count;

      // 3. Gather them in order, so that they are written in whole sectors.
#pragma unroll
    for (uint v = 0; v < VECTORS; ++v) {
      uint before = earlier + befores[v];
#pragma unroll
      for (uint e = 0; e < VECTOR_SIZE<T>; ++e) {
        const uint kind = kind_of(keys[v][e]);
        if (kind != 0) staged[kind == 1 ? before % 65536 : TILE - 1 - (before >> 16)] = keys[v][e];
        before += kind;
      }
    }
    __syncthreads();
    const uint zeros = tile_total % 65536;
    const uint nans = tile_total >> 16;
    for (uint i = thread; i < zeros; i += THREADS) sorted[next_zero + i] = staged[i];
    for (uint i = thread; i < nans; i += THREADS) sorted[next_nan + i] = staged[TILE - 1 - i];
    next_zero += zeros;
    next_nan += nans;
  }

  // 4. The array may end in part of a vector.
  for (uint at = whole_end; thread == 0 && at < end; ++at) {
    const uint kind = kind_of(given[at]);
    if (kind != 0) sorted[kind == 1 ? next_zero : next_nan] = given[at];
    next_zero += kind % 65536;
    next_nan += kind >> 16;
  }
}

}  // namespace kernels::sort
