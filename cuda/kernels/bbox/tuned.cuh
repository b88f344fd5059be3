// Bounding box in one pass of 16-byte loads that ignore where points begin. THREADS is a multiple of three, so each
// element of the vectors that a thread loads stays on one axis, and the axes are sorted out once, at the end.
// Removes: loads of 4 bytes at a stride of 12, and most of the tree. Remains: memory bandwidth.
// Instances: <f32|f64, BBOX_THREADS, BBOX_VECTORS>
#include "common/points.cuh"
#include "common/subgroup.cuh"
#include "params/bbox.h"

namespace kernels::bbox {

template <class T>
__device__ void widen(Vector<T>& low, Vector<T>& high, uint e, T x) {
  low[e] = combine<OP_MIN>(low[e], x);
  high[e] = combine<OP_MAX>(high[e], x);
}

template <class T, uint THREADS, uint VECTORS>
__global__ void __launch_bounds__(THREADS) tuned(const T* __restrict__ points, T* __restrict__ corners, BboxParams p) {
  constexpr uint SUBGROUPS = THREADS / SUBGROUP_WIDTH;
  __shared__ T parts[6 * SUBGROUPS];
  constexpr uint ROW = THREADS * VECTOR_SIZE<T>;
  constexpr uint TILE = ROW * VECTORS;
  const uint thread = threadIdx.x;
  const uint mine = thread * VECTOR_SIZE<T>;
  const uint64_t numbers = group_index() < p.groups ? 3 * p.count : 0;
  Vector<T> low, high;
#pragma unroll
  for (uint e = 0; e < VECTOR_SIZE<T>; ++e) {
    low[e] = identity<T, OP_MIN>();
    high[e] = identity<T, OP_MAX>();
  }

  // 1. Take in whole tiles, starting every load before using any.
  uint64_t first = uint64_t(group_index()) * TILE;
  for (; first + TILE <= numbers; first += uint64_t(p.groups) * TILE) {
    Vector<T> x[VECTORS];
#pragma unroll
    for (uint v = 0; v < VECTORS; ++v) x[v] = load_vector(points + first + mine, v * ROW);
#pragma unroll
    for (uint v = 0; v < VECTORS; ++v) {
#pragma unroll
      for (uint e = 0; e < VECTOR_SIZE<T>; ++e) widen(low, high, e, x[v][e]);
    }
  }

  // 2. One workgroup meets the ragged tile. In place of a missing number, a thread takes one of the first point's.
  const uint valid = valid_in_tile(numbers, first, TILE);
  if (valid != 0) {
#pragma unroll
    for (uint v = 0; v < VECTORS; ++v) {
#pragma unroll
      for (uint e = 0; e < VECTOR_SIZE<T>; ++e) {
        const uint i = v * ROW + mine + e;
        widen(low, high, e, points[first + (i < valid ? i : (mine + e) % 3)]);
      }
    }
  }

  // 3. Sort the elements into axes, and reduce each subgroup's boxes.
#pragma unroll
  for (uint axis = 0; axis < 3; ++axis) {
    T least = identity<T, OP_MIN>(), most = identity<T, OP_MAX>();
#pragma unroll
    for (uint e = 0; e < VECTOR_SIZE<T>; ++e) {
      if ((mine + e) % 3 == axis) {
        least = combine<OP_MIN>(least, low[e]);
        most = combine<OP_MAX>(most, high[e]);
      }
    }
    least = subgroup_reduce<OP_MIN>(least);
    most = subgroup_reduce<OP_MAX>(most);
    if (lane_index() == 0) {
      parts[6 * subgroup_index() + axis] = least;
      parts[6 * subgroup_index() + 3 + axis] = most;
    }
  }
  __syncthreads();

  // 4. Six threads each finish one number of the workgroup's box.
  if (thread < 6 && group_index() < p.groups) {
    T x = parts[thread];
    for (uint s = 1; s < SUBGROUPS; ++s) {
      x = thread < 3 ? combine<OP_MIN>(x, parts[6 * s + thread]) : combine<OP_MAX>(x, parts[6 * s + thread]);
    }
    corners[6 * group_index() + thread] = x;
  }
}

}  // namespace kernels::bbox
