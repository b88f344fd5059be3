// The generic reduction. It folds elements of WIDTH packed numbers each under any monoid: `neutral` and `merge`, over
// the `total_of` each element. Workgroups take turns at tiles, in an order that depends only on the count.
// Differs: the monoid is a struct, and a template argument.
#ifndef TWINBENCH_COMMON_FOLD_CUH
#define TWINBENCH_COMMON_FOLD_CUH

#include "common/pointers.cuh"

namespace kernels {

// What this thread makes of its workgroup's share of the tiles.
template <class Monoid, uint THREADS, uint VECTORS, class T, class Total = typename Monoid::Total>
__device__ Total fold_share(const T* __restrict__ source, uint64_t count, uint group, uint groups) {
  // Differs: a shader declares WIDTH itself.
  constexpr uint WIDTH = Monoid::WIDTH;
  constexpr uint ROW = THREADS * VECTOR_SIZE<T>;
  constexpr uint TILE = ROW * VECTORS;
  const uint whole_tiles = uint(count / TILE);
  T numbers[WIDTH];

  // 1. Fold whole tiles, with all of a tile's loads in flight at once. WIDTH vectors hold VECTOR_SIZE elements.
  Total total = Monoid::neutral();
  for (uint tile = group; tile < whole_tiles; tile += groups) {
    const T* from = source + (uint64_t(tile) * TILE + threadIdx.x * VECTOR_SIZE<T>)*WIDTH;
    Vector<T> x[VECTORS * WIDTH];
#pragma unroll
    for (uint v = 0; v < VECTORS * WIDTH; ++v) {
      x[v] = load_vector(from, v / WIDTH * ROW * WIDTH + v % WIDTH * VECTOR_SIZE<T>);
    }
    Total part = Monoid::neutral();
#pragma unroll
    for (uint v = 0; v < VECTORS; ++v) {
      Total run = Monoid::neutral();
#pragma unroll
      for (uint n = 0; n < VECTOR_SIZE<T> * WIDTH; ++n) {
        numbers[n % WIDTH] = x[v * WIDTH + n / VECTOR_SIZE<T>][n % VECTOR_SIZE<T>];
        if (n % WIDTH == WIDTH - 1) {
          run = n < WIDTH ? Monoid::total_of(numbers) : Monoid::merge(run, Monoid::total_of(numbers));
        }
      }
      part = Monoid::merge(part, run);
    }
    total = Monoid::merge(total, part);
  }

  // 2. The workgroup whose turn is next takes the ragged end.
  const uint64_t first = uint64_t(whole_tiles) * TILE;
  const uint valid = valid_in_tile(count, first, TILE);
  if (valid != 0 && group == whole_tiles % groups) {
    Total x[VECTORS * VECTOR_SIZE<T>];
#pragma unroll
    for (uint i = 0; i < VECTORS * VECTOR_SIZE<T>; ++i) {
      const uint index = i * THREADS + threadIdx.x;
#pragma unroll
      for (uint w = 0; w < WIDTH; ++w) numbers[w] = index < valid ? source[(first + index) * WIDTH + w] : T(0);
      x[i] = index < valid ? Monoid::total_of(numbers) : Monoid::neutral();
    }
#pragma unroll
    for (uint i = 0; i < VECTORS * VECTOR_SIZE<T>; ++i) total = Monoid::merge(total, x[i]);
  }
  return total;
}

}  // namespace kernels

#endif
