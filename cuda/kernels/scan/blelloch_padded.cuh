// Blelloch's scan of a tile, over shared memory with a gap after every row of banks.
// Removes: bank conflicts. Remains: a barrier a level, and a second trip through global memory to add the carries.
// Instances: <u32|u64|f32|f64, OP_SUM>
// Instances: <i32|u32|i64|u64|f32|f64, OP_MIN|OP_MAX>
#include "common/operators.cuh"
#include "params/ladders.h"
#include "scan/padding.cuh"

namespace kernels::scan {

template <class T, uint OP>
__global__ void blelloch_padded(const T* source, T* prefix, T* totals, uint count, uint exclusive) {
  constexpr uint TILE = 2 * LADDER_THREADS;
  __shared__ T tree[TILE + TILE / LADDER_BANKS];
  const uint thread = threadIdx.x;
  const uint first = group_index() * TILE;

  // 1. Load two elements a thread, and pad the last tile with the identity.
  for (uint i = thread; i < TILE; i += LADDER_THREADS) {
    tree[padded(i)] = first + i < count ? source[first + i] : identity<T, OP>();
  }
  __syncthreads();

  // 2. Sweep up: each node becomes the total of its subtree.
  for (uint stride = 1; stride < TILE; stride *= 2) {
    const uint right = 2 * stride * (thread + 1) - 1, left = right - stride;
    if (right < TILE) tree[padded(right)] = combine<OP>(tree[padded(left)], tree[padded(right)]);
    __syncthreads();
  }

  // 3. The root holds the tile's total. Nothing comes before the root.
  if (thread == 0) {
    if (first < count) totals[group_index()] = tree[padded(TILE - 1)];
    tree[padded(TILE - 1)] = identity<T, OP>();
  }
  __syncthreads();

  // 4. Sweep down: each node becomes the total of all that comes before its subtree.
  for (uint stride = TILE / 2; stride > 0; stride /= 2) {
    const uint right = 2 * stride * (thread + 1) - 1, left = right - stride;
    if (right < TILE) {
      const T before = tree[padded(right)];
      tree[padded(right)] = combine<OP>(before, tree[padded(left)]);
      tree[padded(left)] = before;
    }
    __syncthreads();
  }

  // 5. The leaves are the exclusive scan. An inclusive one takes in each element too.
  for (uint i = thread; i < TILE && first + i < count; i += LADDER_THREADS) {
    prefix[first + i] = exclusive != 0 ? tree[padded(i)] : combine<OP>(tree[padded(i)], source[first + i]);
  }
}

}  // namespace kernels::scan
