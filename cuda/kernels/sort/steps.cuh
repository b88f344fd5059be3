// A ruler with few steps, for 32-bit keys of any type. It measures codes: unsigned numbers that ascend in the sort's
// order.
#ifndef TWINBENCH_SORT_STEPS_CUH
#define TWINBENCH_SORT_STEPS_CUH

#include "sort/ruler.cuh"

namespace kernels {

__device__ inline uint code_of(bool floats, StepParams s, uint key) {
  return (floats ? ordered_float(key) : key) ^ s.flip;
}

// An integer's distance from the least code, in the top bits of a word.
__device__ inline uint stretched(Ruler ruler, uint code) {
  return (code - ruler.least) << (31 - (31 - __clz((ruler.greatest - ruler.least) | 1)));
}

// The ends of a ruler of floats must lie within RULER_LIMIT, which keeps its arithmetic finite.
__device__ inline Ruler ruler_between(bool floats, uint least, uint greatest, uint steps) {
  Ruler ruler = Ruler{least, greatest, 0};
  if (floats) ruler.scale = float(steps - 1) / max(value_of(greatest) - value_of(least), 1e-20f);
  const uint factor = (steps << 16) / max((stretched(ruler, greatest) >> 16) + 1, 1u << 15);
  if (!floats) ruler.scale = float(factor);
  return ruler;
}

__device__ inline uint step_of(bool floats, Ruler ruler, uint code) {
  if (floats) return uint(position_of(true, ruler, code)) >> 16;
  return high_product(stretched(ruler, min(max(code, ruler.least), ruler.greatest)), uint(ruler.scale));
}

// A ruler that reaches a little beyond the least and the greatest of some random keys, and so covers nearly all.
__device__ inline Ruler ruler_around(bool floats, uint least, uint greatest, uint steps) {
  if (!floats) {
    const uint margin = (greatest - least) / STEP_MARGIN;
    return ruler_between(false, least - min(margin, least), greatest + min(margin, ~greatest), steps);
  }
  const Ruler finite = Ruler{RULER_LIMIT, ~RULER_LIMIT, 0};
  const float low = value_on(finite, least);
  const float high = value_on(finite, greatest);
  const float margin = (high - low) / STEP_MARGIN;
  return ruler_between(true, ordered_float(__float_as_uint(low - margin)),
                       ordered_float(__float_as_uint(high + margin)), steps);
}

}  // namespace kernels

#endif
