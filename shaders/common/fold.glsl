// The generic reduction. It folds elements of WIDTH packed numbers each under any monoid: `neutral` and `merge`, over
// the `total_of` each element. Workgroups take turns at tiles, in an order that depends only on the count.
// Differs: with no templates, a shader declares THREADS, VECTORS, WIDTH, `Total` and those three before including this.
#ifndef TWINBENCH_COMMON_FOLD_GLSL
#define TWINBENCH_COMMON_FOLD_GLSL

#include "common/pointers.glsl"
#include "common/subgroup.glsl"

// What this thread makes of its workgroup's share of the tiles.
Total fold_share(Pointer source, uint64_t count, uint group, uint groups) {
  const uint ROW = THREADS * VECTOR_SIZE;
  const uint TILE = ROW * VECTORS;
  const uint whole_tiles = uint(count / TILE);
  T numbers[WIDTH];

  // 1. Fold whole tiles, with all of a tile's loads in flight at once. WIDTH vectors hold VECTOR_SIZE elements.
  Total total = neutral();
  for (uint tile = group; tile < whole_tiles; tile += groups) {
    const Pointer from = advance(source, (uint64_t(tile) * TILE + thread_index() * VECTOR_SIZE) * WIDTH);
    Vector x[VECTORS * WIDTH];
    [[unroll]] for (uint v = 0; v < VECTORS * WIDTH; ++v) {
      x[v] = load_vector(from, v / WIDTH * ROW * WIDTH + v % WIDTH * VECTOR_SIZE);
    }
    Total part = neutral();
    [[unroll]] for (uint v = 0; v < VECTORS; ++v) {
      Total run = neutral();
      [[unroll]] for (uint n = 0; n < VECTOR_SIZE * WIDTH; ++n) {
        numbers[n % WIDTH] = x[v * WIDTH + n / VECTOR_SIZE][n % VECTOR_SIZE];
        if (n % WIDTH == WIDTH - 1) run = n < WIDTH ? total_of(numbers) : merge(run, total_of(numbers));
      }
      part = merge(part, run);
    }
    total = merge(total, part);
  }

  // 2. The workgroup whose turn is next takes the ragged end.
  const uint64_t first = uint64_t(whole_tiles) * TILE;
  const uint valid = valid_in_tile(count, first, TILE);
  if (valid != 0 && group == whole_tiles % groups) {
    Total x[VECTORS * VECTOR_SIZE];
    [[unroll]] for (uint i = 0; i < VECTORS * VECTOR_SIZE; ++i) {
      const uint index = i * THREADS + thread_index();
      [[unroll]] for (uint w = 0; w < WIDTH; ++w) {
        // Differs: the index of a load has 32 bits, so the tile's start goes into the pointer.
        numbers[w] = index < valid ? load(advance(source, first * WIDTH), index * WIDTH + w) : T(0);
      }
      x[i] = index < valid ? total_of(numbers) : neutral();
    }
    [[unroll]] for (uint i = 0; i < VECTORS * VECTOR_SIZE; ++i) total = merge(total, x[i]);
  }
  return total;
}

#endif
