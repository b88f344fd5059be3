// Bounding box as a reduction whose element is a box: a thread a point, then a tree in shared memory. The two corners
// that a workgroup writes are points for the next launch.
// Remains: one load for each thread, and then a barrier at every level of the tree.
// Types: f32 f64
#version 460
#include "common/points.glsl"
#include "params/bbox.h"

layout(local_size_x = BBOX_PLAIN_THREADS) in;
layout(binding = 0) readonly buffer Points { T points[]; };
layout(binding = 1) writeonly buffer Corners { T corners[]; };
layout(push_constant) uniform Arguments { BboxParams p; };

shared Box boxes[BBOX_PLAIN_THREADS];

void main() {
  const uint thread = gl_LocalInvocationID.x;
  const uint i = group_index() * BBOX_PLAIN_THREADS + thread;

  // 1. A point is a box of no size.
  Box box = empty_box();
  if (i < p.count) {
    const Point point = Point(points[3 * i], points[3 * i + 1], points[3 * i + 2]);
    box = Box(point, point);
  }
  boxes[thread] = box;
  barrier();

  // 2. Merge the upper half into the lower, until one box is left.
  for (uint stride = BBOX_PLAIN_THREADS / 2; stride > 0; stride /= 2) {
    if (thread < stride) boxes[thread] = merge(boxes[thread], boxes[thread + stride]);
    barrier();
  }

  // 3. Write its corners.
  if (thread < 3 && group_index() < p.groups) {
    corners[6 * group_index() + thread] = boxes[0].low[thread];
    corners[6 * group_index() + 3 + thread] = boxes[0].high[thread];
  }
}
