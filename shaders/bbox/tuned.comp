// Bounding box as the generic reduction, over points of three numbers. Three 16-byte loads bring a thread whole points.
// The two corners that a workgroup writes are points for the second launch.
// Removes: loads of one number at a stride of three, and most of the tree. Remains: memory bandwidth.
// Types: f32 f64
#version 460
#include "common/points.glsl"
#include "params/bbox.h"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint VECTORS = 2;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments { Pointer points, corners; BboxParams p; };

#include "common/collectives.glsl"

#define Total Box
const uint WIDTH = 3;
Box neutral() { return empty_box(); }
Box total_of(T numbers[WIDTH]) {
  const Point point = Point(numbers[0], numbers[1], numbers[2]);
  return Box(point, point);
}

#include "common/fold.glsl"

void main() {
  const uint group = group_index();
  if (group >= p.groups) return;

  // 1. Fold this workgroup's share.
  const Box box = fold_share(points, p.count, group, p.groups);

  // 2. Fold the threads, an axis at a time.
  [[unroll]] for (uint axis = 0; axis < 3; ++axis) {
    const T low = workgroup_reduce(OP_MIN, box.low[axis]);
    const T high = workgroup_reduce(OP_MAX, box.high[axis]);
    if (thread_index() == 0) {
      store(corners, 6 * group + axis, low);
      store(corners, 6 * group + 3 + axis, high);
    }
  }
}
