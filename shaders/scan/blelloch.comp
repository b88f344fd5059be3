// Scan a tile in shared memory after Blelloch: up a tree of totals, then down it again.
// Removes: the surplus work, leaving 2n operations. Remains: bank conflicts, since every stride is a power of two.
// Types: i32 u32 i64 u64 f32 f64
#version 460
#include "common/operators.glsl"
#include "params/ladders.h"

layout(constant_id = 0) const uint OP = OP_SUM;
layout(local_size_x = LADDER_THREADS) in;
layout(binding = 0) readonly buffer Source { T source[]; };
layout(binding = 1) writeonly buffer Prefix { T prefix[]; };
layout(binding = 2) writeonly buffer Totals { T totals[]; };
layout(push_constant) uniform Arguments { uint count; uint exclusive; };
const uint TILE = 2 * LADDER_THREADS;
shared T tree[TILE];

void main() {
  const uint thread = gl_LocalInvocationID.x;
  const uint first = group_index() * TILE;

  // 1. Load two elements a thread, and pad the last tile with the identity.
  for (uint i = thread; i < TILE; i += LADDER_THREADS) {
    tree[i] = first + i < count ? source[first + i] : identity(OP);
  }
  barrier();

  // 2. Sweep up: each node becomes the total of its subtree.
  for (uint stride = 1; stride < TILE; stride *= 2) {
    const uint right = 2 * stride * (thread + 1) - 1, left = right - stride;
    if (right < TILE) tree[right] = combine(OP, tree[left], tree[right]);
    barrier();
  }

  // 3. The root holds the tile's total. Nothing comes before the root.
  if (thread == 0) {
    if (first < count) totals[group_index()] = tree[TILE - 1];
    tree[TILE - 1] = identity(OP);
  }
  barrier();

  // 4. Sweep down: each node becomes the total of all that comes before its subtree.
  for (uint stride = TILE / 2; stride > 0; stride /= 2) {
    const uint right = 2 * stride * (thread + 1) - 1, left = right - stride;
    if (right < TILE) {
      const T before = tree[right];
      tree[right] = combine(OP, before, tree[left]);
      tree[left] = before;
    }
    barrier();
  }

  // 5. The leaves are the exclusive scan. An inclusive one takes in each element too.
  for (uint i = thread; i < TILE && first + i < count; i += LADDER_THREADS) {
    prefix[first + i] = exclusive != 0 ? tree[i] : combine(OP, tree[i], source[first + i]);
  }
}
