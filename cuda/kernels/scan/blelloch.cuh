// Scan a tile in shared memory after Blelloch: up a tree of totals, then down it again.
// Removes: the surplus work, leaving 2n operations. Remains: bank conflicts, since every stride is a power of two.
// Instances: <u32|u64|f32|f64, OP_SUM>
// Instances: <i32|u32|i64|u64|f32|f64, OP_MIN|OP_MAX>
#include "common/operators.cuh"
#include "params/ladders.h"

namespace kernels::scan {

template <class T, uint OP>
__global__ void blelloch(const T* source, T* prefix, T* totals, uint count, uint exclusive) {
  constexpr uint TILE = 2 * LADDER_THREADS;
  __shared__ T tree[TILE];
  const uint thread = threadIdx.x;
  const uint first = group_index() * TILE;

  // 1. Load two elements a thread, and pad the last tile with the identity.
  for (uint i = thread; i < TILE; i += LADDER_THREADS) {
    tree[i] = first + i < count ? source[first + i] : identity<T, OP>();
  }
  __syncthreads();

  // 2. Sweep up: each node becomes the total of its subtree.
  for (uint stride = 1; stride < TILE; stride *= 2) {
    const uint right = 2 * stride * (thread + 1) - 1, left = right - stride;
    if (right < TILE) tree[right] = combine<OP>(tree[left], tree[right]);
    __syncthreads();
  }

  // 3. The root holds the tile's total. Nothing comes before the root.
  if (thread == 0) {
    if (first < count) totals[group_index()] = tree[TILE - 1];
    tree[TILE - 1] = identity<T, OP>();
  }
  __syncthreads();

  // 4. Sweep down: each node becomes the total of all that comes before its subtree.
  for (uint stride = TILE / 2; stride > 0; stride /= 2) {
    const uint right = 2 * stride * (thread + 1) - 1, left = right - stride;
    if (right < TILE) {
      const T before = tree[right];
      tree[right] = combine<OP>(before, tree[left]);
      tree[left] = before;
    }
    __syncthreads();
  }

  // 5. The leaves are the exclusive scan. An inclusive one takes in each element too.
  for (uint i = thread; i < TILE && first + i < count; i += LADDER_THREADS) {
    prefix[first + i] = exclusive != 0 ? tree[i] : combine<OP>(tree[i], source[first + i]);
  }
}

}  // namespace kernels::scan
