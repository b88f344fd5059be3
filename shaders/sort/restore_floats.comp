// The passes sort every zero as +0 and every NaN as the same one. This gives them their own bits again: a stable sort
// leaves each kind together and in its original order, so a run that has any copies them from the input.
// Removes: float comparisons from the passes. Remains: a read of each run that has a -0 or a NaN.
// Types: u32 u64
#version 460
#include "sort/passes.glsl"

layout(constant_id = 0) const uint THREADS = 256;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer given, sorted, surveys, counter;
  SortParams planned;
};
SortParams p = with_live_runs(counter, planned);

#include "common/collectives.glsl"

const uint VECTORS = 4;
const uint STRIDE = SUBGROUP_WIDTH * VECTOR_SIZE;
const uint TILE = THREADS * VECTORS * VECTOR_SIZE;

shared T staged[TILE];  // the tile's zeros, and from the end backwards its NaNs
shared uint first_zero;
shared uint first_nan;
shared uint tile_total;

uint next_zero;
uint next_nan;
Vector ahead[VECTORS];

// Zeros are counted in the low half of a word, and NaNs in the high half.
uint kind_of(T key) { return magnitude_of(key) > INFINITY_BITS ? 65536 : uint(magnitude_of(key) == 0); }

// A subgroup owns one stretch of a tile, and its lanes take turns at 16 bytes.
uint index_of(uint first, uint v) {
  return first + (subgroup_index() * VECTORS + v) * STRIDE + lane_index() * VECTOR_SIZE;
}

void load_ahead(uint first, uint end) {
  [[unroll]] for (uint v = 0; v < VECTORS; ++v) ahead[v] =
      load_vector_early(given, index_of(first, v) < end ? index_of(first, v) : 0);
}

void main() {
  const uint thread = thread_index();
  const uint run = group_index();
  if (run >= p.runs || load_word(surveys, run * SURVEY_WORDS + SURVEY_ALTERED) == 0) return;
  const uint begin = first_tile(p, run) * p.tile;
  const uint end = min(first_tile(p, run + 1) * p.tile, p.count);
  const uint whole_end = end / VECTOR_SIZE * VECTOR_SIZE;
  load_ahead(begin, whole_end);

  // 1. Zeros follow all negative keys, and NaNs come last, unless the sort descends. Earlier runs have theirs first.
  const bool descends = inversion(p.flip) != 0;
  if (thread == 0) {
    first_zero = descends ? p.count : 0;
    first_nan = descends ? 0 : p.count;
  }
  barrier();
  for (uint other = thread; other < p.runs; other += THREADS) {
    const Pointer survey = advance_words(surveys, other * SURVEY_WORDS);
    const uint zeros = load_word_early(survey, SURVEY_ZEROS);
    const uint nans = load_word_early(survey, SURVEY_NANS);
    const uint negatives = load_word_early(survey, SURVEY_NEGATIVES);
    atomicAdd(first_zero, (descends ? 0 - negatives - zeros : negatives) + (other < run ? zeros : 0));
    atomicAdd(first_nan, (descends ? 0 : 0 - nans) + (other < run ? nans : 0));
  }
  barrier();
  next_zero = first_zero;
  next_nan = first_nan;

  [[dont_unroll]] for (uint first = begin; first < whole_end; first += TILE) {
    // 2. Count those before each vector in the subgroup's stretch.
    Vector keys[VECTORS];
    uint befores[VECTORS];
    uint count = 0;
    [[unroll]] for (uint v = 0; v < VECTORS; ++v) {
      uint own = 0;
      [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) {
        keys[v][e] = index_of(first, v) < whole_end ? ahead[v][e] : T(1);
        own += kind_of(keys[v][e]);
      }
      const uint inclusive = subgroup_inclusive_sum(own);
      befores[v] = count + inclusive - own;
      count += subgroupShuffle(inclusive, SUBGROUP_WIDTH - 1);
    }
    load_ahead(first + TILE, whole_end);
    const uint earlier = sum_of_subgroups(count, subgroup_index());
    if (thread == THREADS - 1) tile_total = earlier + count;

    // 3. Gather them in order, so that they are written in whole sectors.
    [[unroll]] for (uint v = 0; v < VECTORS; ++v) {
      uint before = earlier + befores[v];
      [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) {
        const uint kind = kind_of(keys[v][e]);
        if (kind != 0) staged[kind == 1 ? before % 65536 : TILE - 1 - (before >> 16)] = keys[v][e];
        before += kind;
      }
    }
    barrier();
    const uint zeros = tile_total % 65536;
    const uint nans = tile_total >> 16;
    for (uint i = thread; i < zeros; i += THREADS) store(sorted, next_zero + i, staged[i]);
    for (uint i = thread; i < nans; i += THREADS) store(sorted, next_nan + i, staged[TILE - 1 - i]);
    next_zero += zeros;
    next_nan += nans;
  }

  // 4. The array may end in part of a vector.
  for (uint at = whole_end; thread == 0 && at < end; ++at) {
    const uint kind = kind_of(load(given, at));
    if (kind != 0) store(sorted, kind == 1 ? next_zero : next_nan, load(given, at));
    next_zero += kind % 65536;
    next_nan += kind >> 16;
  }
}
