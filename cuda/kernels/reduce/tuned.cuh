// Each workgroup folds a fixed share of the tiles in registers; a second launch of one workgroup folds their totals.
// Removes: nearly all shared memory and barriers. No atomics, so floats give the same bits on every run.
// Remains: memory bandwidth.
// Instances: <u32|u64|f32|f64, OP_SUM, REDUCE_THREADS, REDUCE_VECTORS>
// Instances: <i32|u32|i64|u64|f32|f64, OP_MIN|OP_MAX, REDUCE_THREADS, REDUCE_VECTORS>
// Instances: <u32|u64|f32|f64, OP_SUM, REDUCE_SOLO_THREADS, REDUCE_SOLO_VECTORS>
// Instances: <i32|u32|i64|u64|f32|f64, OP_MIN|OP_MAX, REDUCE_SOLO_THREADS, REDUCE_SOLO_VECTORS>
#include "common/collectives.cuh"
#include "common/pointers.cuh"
#include "params/reduce.h"

namespace kernels::reduce {

template <class T, uint OP, uint THREADS, uint VECTORS>
__global__ void __launch_bounds__(THREADS) tuned(const T* __restrict__ source, T* __restrict__ totals, ReduceParams p) {
  constexpr uint ROW = THREADS * VECTOR_SIZE<T>;
  constexpr uint TILE = ROW * VECTORS;

  const uint group = group_index();
  if (group >= p.groups) return;
  const uint whole_tiles = uint(p.count / TILE);

  // 1. Fold whole tiles, with all of a tile's loads in flight at once.
  T total = identity<T, OP>();
  for (uint tile = group; tile < whole_tiles; tile += p.groups) {
    const T* from = source + (uint64_t(tile) * TILE + threadIdx.x * VECTOR_SIZE<T>);
    Vector<T> x[VECTORS];
#pragma unroll
    for (uint v = 0; v < VECTORS; ++v) x[v] = load_vector(from, v * ROW);
    T part = identity<T, OP>();
#pragma unroll
    for (uint v = 0; v < VECTORS; ++v) part = combine<OP>(part, vector_reduce<OP>(x[v]));
    total = combine<OP>(total, part);
  }

  // 2. The workgroup whose turn is next takes the ragged end.
  const uint64_t first = uint64_t(whole_tiles) * TILE;
  const uint valid = valid_in_tile(p.count, first, TILE);
  if (valid != 0 && group == whole_tiles % p.groups) {
    T x[VECTORS * VECTOR_SIZE<T>];
#pragma unroll
    for (uint i = 0; i < VECTORS * VECTOR_SIZE<T>; ++i) {
      const uint index = i * THREADS + threadIdx.x;
      x[i] = index < valid ? source[first + index] : identity<T, OP>();
    }
#pragma unroll
    for (uint i = 0; i < VECTORS * VECTOR_SIZE<T>; ++i) total = combine<OP>(total, x[i]);
  }

  // 3. Fold the threads.
  total = workgroup_reduce<OP, THREADS>(total);
  if (threadIdx.x == 0) totals[group] = total;
}

}  // namespace kernels::reduce
