// Points and boxes. In memory a point is three packed numbers, and a box is two points.
// Differs: an array of `vec3` has a stride of 16 bytes, not 12, so points are always loaded as three numbers.
#ifndef TWINBENCH_COMMON_POINTS_GLSL
#define TWINBENCH_COMMON_POINTS_GLSL

#include "common/operators.glsl"
#include "common/pointers.glsl"

#if defined(TYPE_f64)
#define Point dvec3
#else
#define Point vec3
#endif

struct Box {
  Point low, high;
};

Point load_point(Pointer points, uint i) {
  const Pointer point = advance(points, uint64_t(i) * 3);
  return Point(load(point, 0), load(point, 1), load(point, 2));
}

// Boxes form a monoid, as numbers do under `identity` and `combine`.
// Differs: one number fills a GLSL vector.
Box empty_box() { return Box(Point(identity(OP_MIN)), Point(identity(OP_MAX))); }

Box merge(Box a, Box b) {
  [[unroll]] for (uint axis = 0; axis < 3; ++axis) {
    a.low[axis] = combine(OP_MIN, a.low[axis], b.low[axis]);
    a.high[axis] = combine(OP_MAX, a.high[axis], b.high[axis]);
  }
  return a;
}

#endif
