// The grid of a neighbour search. Cells are a little wider than the radius, and are counted from zero rather than from
// the bounding box, so a far outlier costs the other points no precision. A box with no more cells than the table has
// buckets gets a bucket for each; any other is wrapped around the table, and distant cells share buckets.
#ifndef TWINBENCH_COMMON_CELLS_CUH
#define TWINBENCH_COMMON_CELLS_CUH

#include "common/points.cuh"
#include "params/neighbors.h"

namespace kernels {

template <class T>
struct Metric {
  T unit;   // a power of two that brings the radius near 1, so that no square that matters overflows or underflows
  T bound;  // (radius * unit)^2
  T reach;  // no accepted pair is further apart than this along an axis
  T scale;  // cells to a unit of length
};

template <class T>
struct Grid {
  Box<T> box;   // finite, and around every finite point
  uint origin;  // the bucket of cell (x, y, z) is (x + y * stride_y + z * stride_z - origin) % buckets
  uint stride_y, stride_z;
};

// This many cells from zero, numbers are too sparse for any two to be within reach.
template <class T>
constexpr T SPARSE = T(uint64_t(1) << (sizeof(T) == 4 ? 27 : 56));

__device__ inline float square(float x) { return __fmul_rn(x, x); }
__device__ inline double square(double x) { return __dmul_rn(x, x); }

// The harness's reference does exactly these operations. Differs: the intrinsics in `square` are never fused.
template <class T>
__device__ bool within(Point<T> a, Point<T> b, Metric<T> metric) {
  const Point<T> d{{(a[0] - b[0]) * metric.unit, (a[1] - b[1]) * metric.unit, (a[2] - b[2]) * metric.unit}};
  const T squared = square(d[0]) + square(d[1]) + square(d[2]);
  return squared <= metric.bound;
}

// It never falls as `x` rises (modulo 2^32), until numbers are sparse: there each has a cell of its own.
template <class T>
__device__ uint cell_of(T x, Metric<T> metric) {
  const T scaled = x * metric.scale;
  if (fabs(scaled) < SPARSE<T>) return uint(int64_t(floor(scaled)));
  return uint(uint64_t(to_bits(x)) * 0x9e3779b97f4a7c15ul >> 32);
}

template <class T>
__device__ Grid<T> make_grid(const T* corners, Metric<T> metric, NeighborsParams p) {
  const Box<T> box{load_point(corners, 0), load_point(corners, 1)};
  T cells = T(1);
  bool dense = true;
  uint first[3], extent[3];
#pragma unroll
  for (uint axis = 0; axis < 3; ++axis) {
    const T low = box.low[axis] * metric.scale;
    const T high = box.high[axis] * metric.scale;
    dense = dense && fabs(low) < SPARSE<T> && fabs(high) < SPARSE<T>;
    cells *= floor(high) - floor(low) + T(1);
    first[axis] = cell_of(box.low[axis], metric);
    extent[axis] = cell_of(box.high[axis], metric) - first[axis] + 1;
  }
  if (dense && cells <= T(p.buckets)) {
    return {box, first[0] + extent[0] * (first[1] + extent[1] * first[2]), extent[0], extent[0] * extent[1]};
  }
  const T largest = from_bits<T>(INFINITY_BITS<T> - 1);
  return {{{{-largest, -largest, -largest}}, {{largest, largest, largest}}}, 0, p.side, p.side * p.side};
}

template <class T>
__device__ uint bucket_of(uint x, uint y, uint z, const Grid<T>& grid, NeighborsParams p) {
  return (x + y * grid.stride_y + z * grid.stride_z - grid.origin) & (p.buckets - 1);
}

// The cells that may hold a point's neighbours: three along each axis, or a few more where rounding is coarse.
struct Block {
  uint first[3], extent[3];
};

// A point that is not finite has no neighbours, and an empty block.
template <class T>
__device__ Block block_around(Point<T> point, const Grid<T>& grid, Metric<T> metric) {
  const bool finite = within(point, point, metric);
  Block block;
#pragma unroll
  for (uint axis = 0; axis < 3; ++axis) {
    const T centre = finite ? point[axis] : T(0);  // GLSL does not define the maximum of a NaN.
    const T low = max(centre - metric.reach, grid.box.low[axis]);
    const T high = min(centre + metric.reach, grid.box.high[axis]);
    block.first[axis] = cell_of(low, metric);
    block.extent[axis] = finite ? cell_of(high, metric) - block.first[axis] + 1 : 0;
  }
  return block;
}

// A point with its index, in one or two 16-byte vectors.
// Differs: the alignment is enough to have it loaded and stored that way.
template <class T>
struct alignas(16) Record {
  Point<T> point;
  uint index;
};

}  // namespace kernels

#endif
