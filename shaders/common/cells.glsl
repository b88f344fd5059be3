// The grid of a neighbour search. Cells are a little wider than the radius, and are counted from zero rather than from
// the bounding box, so a far outlier costs the other points no precision. A box with no more cells than the table has
// buckets gets a bucket for each; any other is wrapped around the table, and distant cells share buckets.
#ifndef TWINBENCH_COMMON_CELLS_GLSL
#define TWINBENCH_COMMON_CELLS_GLSL

#include "common/points.glsl"
#include "params/neighbors.h"

struct Metric {
  T unit;   // a power of two that brings the radius near 1, so that no square that matters overflows or underflows
  T bound;  // (radius * unit)^2
  T reach;  // no accepted pair is further apart than this along an axis
  T scale;  // cells to a unit of length
};

struct Grid {
  Box box;      // finite, and around every finite point
  uint origin;  // the bucket of cell (x, y, z) is (x + y * stride_y + z * stride_z - origin) % buckets
  uint stride_y, stride_z;
};

// This many cells from zero, numbers are too sparse for any two to be within reach.
const T SPARSE = T(uint64_t(1) << (SIZEOF_T == 4 ? 27 : 56));

// The harness's reference does exactly these operations. Differs: `precise` forbids fusing and reordering them.
bool within(Point a, Point b, Metric metric) {
  precise const Point d = (a - b) * metric.unit;
  precise const T squared = d.x * d.x + d.y * d.y + d.z * d.z;
  return squared <= metric.bound;
}

// It never falls as `x` rises (modulo 2^32), until numbers are sparse: there each has a cell of its own.
uint cell_of(T x, Metric metric) {
  precise const T scaled = x * metric.scale;
  if (abs(scaled) < SPARSE) return uint(int64_t(floor(scaled)));
  return uint(uint64_t(to_bits(x)) * 0x9e3779b97f4a7c15ul >> 32);
}

Grid make_grid(Pointer corners, Metric metric, NeighborsParams p) {
  const Box box = Box(load_point(corners, 0), load_point(corners, 1));
  precise T cells = T(1);
  bool dense = true;
  uint first[3], extent[3];
  [[unroll]] for (uint axis = 0; axis < 3; ++axis) {
    precise const T low = box.low[axis] * metric.scale;
    precise const T high = box.high[axis] * metric.scale;
    dense = dense && abs(low) < SPARSE && abs(high) < SPARSE;
    cells *= floor(high) - floor(low) + T(1);
    first[axis] = cell_of(box.low[axis], metric);
    extent[axis] = cell_of(box.high[axis], metric) - first[axis] + 1;
  }
  if (dense && cells <= T(p.buckets)) {
    return Grid(box, first[0] + extent[0] * (first[1] + extent[1] * first[2]), extent[0], extent[0] * extent[1]);
  }
  const T largest = from_bits(INFINITY_BITS - 1);
  // Differs: one number fills a GLSL vector.
  return Grid(Box(Point(-largest), Point(largest)), 0, p.side, p.side * p.side);
}

uint bucket_of(uint x, uint y, uint z, Grid grid, NeighborsParams p) {
  return (x + y * grid.stride_y + z * grid.stride_z - grid.origin) & (p.buckets - 1);
}

// The cells that may hold a point's neighbours: three along each axis, or a few more where rounding is coarse.
struct Block {
  uint first[3], extent[3];
};

// A point that is not finite has no neighbours, and an empty block.
Block block_around(Point point, Grid grid, Metric metric) {
  const bool finite = within(point, point, metric);
  Block block;
  [[unroll]] for (uint axis = 0; axis < 3; ++axis) {
    const T centre = finite ? point[axis] : T(0);  // GLSL does not define the maximum of a NaN.
    precise const T low = max(centre - metric.reach, grid.box.low[axis]);
    precise const T high = min(centre + metric.reach, grid.box.high[axis]);
    block.first[axis] = cell_of(low, metric);
    block.extent[axis] = finite ? cell_of(high, metric) - block.first[axis] + 1 : 0;
  }
  return block;
}

// A point with its index, in one or two 16-byte vectors.
struct Record {
  Point point;
  uint index;
};

layout(buffer_reference, std430, buffer_reference_align = 16) restrict buffer Quads { uvec4 at[]; };
layout(buffer_reference, std430, buffer_reference_align = 16) restrict readonly buffer ConstQuads { uvec4 at[]; };

// Differs: the words are loaded as integers, since an index read as a float is a subnormal, which Vulkan may flush.
Pointer advance_records(Pointer records, uint64_t count) { return advance(records, count * 4); }

#if defined(TYPE_f64)
// Not `packDouble2x32` and its inverse, which crash lavapipe's compiler at a subgroup width of 16.
layout(buffer_reference, std430, buffer_reference_align = 16) restrict buffer Halves { u64vec2 at[]; };
layout(buffer_reference, std430, buffer_reference_align = 16) restrict readonly buffer ConstHalves { u64vec2 at[]; };

Record load_record(Pointer records, uint i) {
  const Pointer record = advance_records(records, i);
  const u64vec2 a = ConstHalves(record).at[0], b = ConstHalves(record).at[1];
  return Record(Point(from_bits(a.x), from_bits(a.y), from_bits(b.x)), uint(b.y));
}

void store_record(Pointer records, uint i, Record x) {
  const Pointer record = advance_records(records, i);
  Halves(record).at[0] = u64vec2(to_bits(x.point.x), to_bits(x.point.y));
  Halves(record).at[1] = u64vec2(to_bits(x.point.z), x.index);
}
#else
Record load_record(Pointer records, uint i) {
  const Pointer record = advance_records(records, i);
  const uvec4 a = ConstQuads(record).at[0];
  return Record(uintBitsToFloat(a.xyz), a.w);
}

void store_record(Pointer records, uint i, Record x) {
  Quads(advance_records(records, i)).at[0] = uvec4(floatBitsToUint(x.point), x.index);
}
#endif

#endif
