// Bounding box in one pass of 16-byte loads that ignore where points begin. THREADS is a multiple of three, so each
// element of the vectors that a thread loads stays on one axis, and the axes are sorted out once, at the end.
// Removes: loads of 4 bytes at a stride of 12, and most of the tree. Remains: memory bandwidth.
// Types: f32 f64
#version 460
#include "common/points.glsl"
#include "common/subgroup.glsl"
#include "params/bbox.h"

layout(constant_id = 0) const uint THREADS = 384;
layout(constant_id = 1) const uint VECTORS = 4;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments { Pointer points, corners; BboxParams p; };

const uint SUBGROUPS = THREADS / SUBGROUP_WIDTH;
shared T parts[6 * SUBGROUPS];

void widen(inout Vector low, inout Vector high, uint e, T x) {
  low[e] = combine(OP_MIN, low[e], x);
  high[e] = combine(OP_MAX, high[e], x);
}

void main() {
  const uint ROW = THREADS * VECTOR_SIZE;
  const uint TILE = ROW * VECTORS;
  const uint thread = gl_LocalInvocationID.x;
  const uint mine = thread * VECTOR_SIZE;
  const uint64_t numbers = group_index() < p.groups ? 3 * p.count : 0;
  Vector low = Vector(identity(OP_MIN)), high = Vector(identity(OP_MAX));

  // 1. Take in whole tiles, starting every load before using any.
  uint64_t first = uint64_t(group_index()) * TILE;
  for (; first + TILE <= numbers; first += uint64_t(p.groups) * TILE) {
    Vector x[VECTORS];
    [[unroll]] for (uint v = 0; v < VECTORS; ++v) x[v] = load_vector(advance(points, first + mine), v * ROW);
    [[unroll]] for (uint v = 0; v < VECTORS; ++v) {
      [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) widen(low, high, e, x[v][e]);
    }
  }

  // 2. One workgroup meets the ragged tile. In place of a missing number, a thread takes one of the first point's.
  const uint valid = valid_in_tile(numbers, first, TILE);
  if (valid != 0) {
    [[unroll]] for (uint v = 0; v < VECTORS; ++v) {
      [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) {
        const uint i = v * ROW + mine + e;
        widen(low, high, e, load(advance(points, first), i < valid ? i : (mine + e) % 3));
      }
    }
  }

  // 3. Sort the elements into axes, and reduce each subgroup's boxes.
  [[unroll]] for (uint axis = 0; axis < 3; ++axis) {
    T least = identity(OP_MIN), most = identity(OP_MAX);
    [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) {
      if ((mine + e) % 3 == axis) {
        least = combine(OP_MIN, least, low[e]);
        most = combine(OP_MAX, most, high[e]);
      }
    }
    least = subgroup_reduce(OP_MIN, least);
    most = subgroup_reduce(OP_MAX, most);
    if (lane_index() == 0) {
      parts[6 * subgroup_index() + axis] = least;
      parts[6 * subgroup_index() + 3 + axis] = most;
    }
  }
  barrier();

  // 4. Six threads each finish one number of the workgroup's box.
  if (thread < 6 && group_index() < p.groups) {
    T x = parts[thread];
    for (uint s = 1; s < SUBGROUPS; ++s) {
      x = thread < 3 ? combine(OP_MIN, x, parts[6 * s + thread]) : combine(OP_MAX, x, parts[6 * s + thread]);
    }
    store(corners, 6 * group_index() + thread, x);
  }
}
