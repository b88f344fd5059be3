// Points and boxes. In memory a point is three packed numbers, and a box is two points.
#ifndef TWINBENCH_COMMON_POINTS_CUH
#define TWINBENCH_COMMON_POINTS_CUH

#include "common/operators.cuh"
#include "common/pointers.cuh"

namespace kernels {

// Differs: a struct of three numbers has no padding, unlike an element of a GLSL array of `vec3`.
template <class T>
struct Point {
  T elements[3];
  __device__ T& operator[](uint axis) { return elements[axis]; }
  __device__ const T& operator[](uint axis) const { return elements[axis]; }
};

template <class T>
struct Box {
  Point<T> low, high;
};

template <class T>
__device__ Point<T> load_point(const T* points, uint i) {
  const T* point = points + uint64_t(i) * 3;
  return {{point[0], point[1], point[2]}};
}

// Boxes form a monoid, as numbers do under `identity` and `combine`.
template <class T>
__device__ Box<T> empty_box() {
  const T low = identity<T, OP_MIN>(), high = identity<T, OP_MAX>();
  return {{{low, low, low}}, {{high, high, high}}};
}

template <class T>
__device__ Box<T> merge(Box<T> a, Box<T> b) {
#pragma unroll
  for (uint axis = 0; axis < 3; ++axis) {
    a.low[axis] = combine<OP_MIN>(a.low[axis], b.low[axis]);
    a.high[axis] = combine<OP_MAX>(a.high[axis], b.high[axis]);
  }
  return a;
}

}  // namespace kernels

#endif
