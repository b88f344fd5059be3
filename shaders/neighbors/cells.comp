// Neighbours, a thread a point in the order given, visiting the cells around it one by one. It runs twice: to count,
// and once a scan has turned the counts into offsets, to FILL the lists.
// Remains: the threads of a subgroup look in unrelated cells, and every load and store is a scattered 4 bytes.
// Types: f32 f64
#version 460
#include "common/cells.glsl"

layout(constant_id = 0) const uint FILL = 0;
layout(local_size_x = NEIGHBORS_GRID_THREADS) in;
layout(binding = 0) readonly buffer Points { T points[]; };
layout(binding = 1) readonly buffer Order { uint order[]; };
layout(binding = 2) readonly buffer Starts { uint starts[]; };
layout(binding = 3) buffer Offsets { uint64_t offsets[]; };  // the counts, unless FILL
layout(binding = 4) writeonly buffer Indices { uint indices[]; };
layout(push_constant) uniform Arguments { Pointer corners; NeighborsParams p; Metric metric; };

Point point_at(uint i) { return Point(points[3 * i], points[3 * i + 1], points[3 * i + 2]); }

void main() {
  const uint i = group_index() * NEIGHBORS_GRID_THREADS + gl_LocalInvocationID.x;
  if (i >= p.count || (FILL != 0 && offsets[p.count] > p.room)) return;

  // 1. Find the cells within reach.
  const Point point = point_at(i);
  const Grid grid = make_grid(corners, metric, p);
  const Block block = block_around(point, grid, metric);

  // 2. Try every point in them.
  uint next = FILL != 0 ? uint(offsets[i]) : 0;
  for (uint z = 0; z < block.extent[2]; ++z) {
    for (uint y = 0; y < block.extent[1]; ++y) {
      for (uint x = 0; x < block.extent[0]; ++x) {
        const uint bucket = bucket_of(block.first[0] + x, block.first[1] + y, block.first[2] + z, grid, p);
        for (uint j = starts[bucket]; j < starts[bucket + 1]; ++j) {
          const uint other = order[j];
          if (other != i && within(point, point_at(other), metric)) {
            if (FILL != 0) indices[next] = other;
            ++next;
          }
        }
      }
    }
  }

  // 3. The counts follow a zero, so that their inclusive scan is the offsets.
  if (FILL == 0) offsets[i + 1] = next;
  if (FILL == 0 && i == 0) offsets[0] = 0;
}
