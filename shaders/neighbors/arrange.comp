// Neighbours, before the tuned search: copies the points into sorted order, each with its index.
// Types: f32 f64
#version 460
#include "common/cells.glsl"

layout(local_size_x = NEIGHBORS_GRID_THREADS) in;
layout(push_constant) uniform Arguments { Pointer points, order, records; NeighborsParams p; };

void main() {
  const uint i = group_index() * NEIGHBORS_GRID_THREADS + gl_LocalInvocationID.x;
  if (i >= p.count + NEIGHBORS_PADDING) return;

  // 1. Fetch the point. The padding repeats the last.
  const uint index = load_word(order, min(i, p.count - 1));
  store_record(records, i, Record(load_point(points, index), index));
}
