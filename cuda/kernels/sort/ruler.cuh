// The top bits of floats crowd together, so their buckets are equal steps of value instead. A ruler measures a key,
// which is in sort order, in those steps. The keys beyond its ends fall in the first and the last bucket.
#ifndef TWINBENCH_SORT_RULER_CUH
#define TWINBENCH_SORT_RULER_CUH

#include "sort/passes.cuh"

namespace kernels {

struct Ruler {
  uint least;  // keys
  uint greatest;
  float scale;  // buckets to a unit of value
};

__device__ inline Ruler load_ruler(const uint* state) {
  return Ruler{state[STATE_LEAST], state[STATE_GREATEST], __uint_as_float(state[STATE_SCALE])};
}

__device__ inline void store_ruler(uint* state, Ruler ruler) {
  state[STATE_LEAST] = ruler.least;
  state[STATE_GREATEST] = ruler.greatest;
  state[STATE_SCALE] = __float_as_uint(ruler.scale);
}

__device__ inline float value_of(uint key) { return __uint_as_float(from_sort_order(key)); }
__device__ inline float value_on(Ruler ruler, uint key) { return value_of(min(max(key, ruler.least), ruler.greatest)); }

__device__ inline float multiply_then_add(float a, float b, float c) { return __fadd_rn(__fmul_rn(a, b), c); }

// What a key is dealt out by: itself, or else its bucket in the top 16 bits. Adding 2^23 rounds to a whole number.
template <class T>
__device__ T position_of(bool by_value, Ruler ruler, T key) {
  if (sizeof(T) != 4 || !by_value) return key;
  const float distance = value_on(ruler, uint(key)) - value_of(ruler.least);
  return T(__float_as_uint(multiply_then_add(distance, ruler.scale, 8388608.0f)) << 16);
}

// The first count runs before the survey has said so.
template <class T>
__device__ bool is_by_value(SortParams p, const uint* state) {
  if (sizeof(T) != 4 || p.floats == 0) return false;
  if (p.survey == 0) return state[STATE_BY_VALUE] != 0;
  return p.survey == FIRST_PASS_AFTER_SAMPLE && state[STATE_LOW_BITS] != 0;
}

}  // namespace kernels

#endif
