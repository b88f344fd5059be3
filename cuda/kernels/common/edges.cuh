// What a filter finds beyond the edges of an image.
#ifndef TWINBENCH_COMMON_EDGES_CUH
#define TWINBENCH_COMMON_EDGES_CUH

#include "common/types.cuh"

namespace kernels {

constexpr uint NOWHERE = ~0u;  // the source of a zero

// The source of position `shifted - margin` on an axis of `extent`. All is unsigned, since `%` of a negative number
// is undefined in GLSL.
__device__ inline uint source_of(uint shifted, uint margin, uint extent, uint boundary) {
  if (shifted - margin < extent) return shifted - margin;
  if (boundary == BOUNDARY_CLAMP) return shifted < margin ? 0 : extent - 1;
  if (boundary == BOUNDARY_ZERO) return NOWHERE;
  return (shifted % extent + extent - margin % extent) % extent;
}

}  // namespace kernels

#endif
