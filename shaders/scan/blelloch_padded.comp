// Blelloch's scan of a tile, over shared memory with a gap after every row of banks.
// Removes: bank conflicts. Remains: a barrier a level, and a second trip through global memory to add the carries.
// Types: i32 u32 i64 u64 f32 f64
#version 460
#include "common/operators.glsl"
#include "params/ladders.h"
#include "scan/padding.glsl"

layout(constant_id = 0) const uint OP = OP_SUM;
layout(local_size_x = LADDER_THREADS) in;
layout(binding = 0) readonly buffer Source { T source[]; };
layout(binding = 1) writeonly buffer Prefix { T prefix[]; };
layout(binding = 2) writeonly buffer Totals { T totals[]; };
layout(push_constant) uniform Arguments { uint count; uint exclusive; };
const uint TILE = 2 * LADDER_THREADS;
shared T tree[TILE + TILE / LADDER_BANKS];

void main() {
  const uint thread = gl_LocalInvocationID.x;
  const uint first = group_index() * TILE;

  // 1. Load two elements a thread, and pad the last tile with the identity.
  for (uint i = thread; i < TILE; i += LADDER_THREADS) {
    tree[padded(i)] = first + i < count ? source[first + i] : identity(OP);
  }
  barrier();

  // 2. Sweep up: each node becomes the total of its subtree.
  for (uint stride = 1; stride < TILE; stride *= 2) {
    const uint right = 2 * stride * (thread + 1) - 1, left = right - stride;
    if (right < TILE) tree[padded(right)] = combine(OP, tree[padded(left)], tree[padded(right)]);
    barrier();
  }

  // 3. The root holds the tile's total. Nothing comes before the root.
  if (thread == 0) {
    if (first < count) totals[group_index()] = tree[padded(TILE - 1)];
    tree[padded(TILE - 1)] = identity(OP);
  }
  barrier();

  // 4. Sweep down: each node becomes the total of all that comes before its subtree.
  for (uint stride = TILE / 2; stride > 0; stride /= 2) {
    const uint right = 2 * stride * (thread + 1) - 1, left = right - stride;
    if (right < TILE) {
      const T before = tree[padded(right)];
      tree[padded(right)] = combine(OP, before, tree[padded(left)]);
      tree[padded(left)] = before;
    }
    barrier();
  }

  // 5. The leaves are the exclusive scan. An inclusive one takes in each element too.
  for (uint i = thread; i < TILE && first + i < count; i += LADDER_THREADS) {
    prefix[first + i] = exclusive != 0 ? tree[padded(i)] : combine(OP, tree[padded(i)], source[first + i]);
  }
}
