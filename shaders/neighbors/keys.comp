// Neighbours, first step: pairs each point with the bucket of its cell, for the sort.
// Types: f32 f64
#version 460
#include "common/cells.glsl"

layout(local_size_x = NEIGHBORS_GRID_THREADS) in;
layout(push_constant) uniform Arguments { Pointer points, corners, keys, order; NeighborsParams p; Metric metric; };

void main() {
  const uint i = group_index() * NEIGHBORS_GRID_THREADS + gl_LocalInvocationID.x;
  if (i >= p.count) return;

  // 1. Find the point's cell, and that cell's bucket.
  const Point point = load_point(points, i);
  const Grid grid = make_grid(corners, metric, p);
  const uint x = cell_of(point[0], metric), y = cell_of(point[1], metric), z = cell_of(point[2], metric);
  store_word(keys, i, bucket_of(x, y, z, grid, p));
  store_word(order, i, i);
}
