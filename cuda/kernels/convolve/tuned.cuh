// Convolve with a square filter whose SIDE is known when compiling. A workgroup stages a tile and its halo in shared
// memory; each thread then makes ROWS vectors of results in registers, using each pixel that it reads many times.
// Removes: a load and the boundary tests for every weight. Remains: memory bandwidth.
// Instances: <f32|f64, CONVOLVE_TILE_THREADS, CONVOLVE_ROWS, 3|5|7>
#include "common/edges.cuh"
#include "common/pointers.cuh"
#include "params/convolve.h"

namespace kernels::convolve {

// The vector at (shifted_row - RADIUS, shifted_column - MARGIN), wherever that lies.
template <uint RADIUS, uint MARGIN, class T>
__device__ Vector<T> fetch_anywhere(uint shifted_row, uint shifted_column, const T* pixels, const ConvolveParams& p) {
  const uint row = source_of(shifted_row, RADIUS, p.rows, p.boundary);
  Vector<T> x{};
#pragma unroll
  for (uint e = 0; e < VECTOR_SIZE<T>; ++e) {
    const uint column = source_of(shifted_column + e, MARGIN, p.columns, p.boundary);
    if (row != NOWHERE && column != NOWHERE) x[e] = pixels[uint64_t(row) * p.columns + column];
  }
  return x;
}

// Differs: library calls on several streams would share one `__constant__` array, so the weights come through the
// read-only cache, and stay in registers.
template <class T, uint THREADS, uint ROWS, uint SIDE>
__global__ void __launch_bounds__(THREADS) tuned(const Vector<T>* __restrict__ weights, const T* __restrict__ pixels,
                                                 T* __restrict__ result, ConvolveParams p) {
  constexpr uint RADIUS = SIDE / 2;
  constexpr uint HALO = (RADIUS + VECTOR_SIZE<T> - 1) / VECTOR_SIZE<T>;  // vectors on either side
  constexpr uint MARGIN = HALO * VECTOR_SIZE<T>;
  constexpr uint TILE_ROWS = THREADS / CONVOLVE_LANES * ROWS;
  constexpr uint TILE_COLUMNS = CONVOLVE_LANES * VECTOR_SIZE<T>;
  constexpr uint PITCH = CONVOLVE_LANES + 2 * HALO;
  constexpr uint STAGED = (TILE_ROWS + 2 * RADIUS) * PITCH;
  constexpr uint LOADS = (STAGED + THREADS - 1) / THREADS;
  __shared__ Vector<T> tile[STAGED];

  const uint thread = threadIdx.x;
  const uint tiles_across = (p.columns + TILE_COLUMNS - 1) / TILE_COLUMNS;
  const uint top = group_index() / tiles_across * TILE_ROWS;
  const uint left = group_index() % tiles_across * TILE_COLUMNS;
  const bool aligned = p.columns % VECTOR_SIZE<T> == 0;
  const bool inside = top >= RADIUS && top + TILE_ROWS + RADIUS <= p.rows && left >= MARGIN &&
                      left + TILE_COLUMNS + MARGIN <= p.columns;

  // 1. Stage the tile. Away from the edges, start every load before using any.
  if (inside) {
    const T* corner = pixels + uint64_t(top - RADIUS) * p.columns + (left - MARGIN);
    Vector<T> x[LOADS];
#pragma unroll
    for (uint v = 0; v < LOADS; ++v) {
      const uint i = min(v * THREADS + thread, STAGED - 1);
      const T* source = corner + uint64_t(i / PITCH) * p.columns + i % PITCH * VECTOR_SIZE<T>;
      if (aligned) {
        x[v] = load_vector(source, 0);
      } else {
#pragma unroll
        for (uint e = 0; e < VECTOR_SIZE<T>; ++e) x[v][e] = source[e];
      }
    }
#pragma unroll
    for (uint v = 0; v < LOADS; ++v) {
      if (v * THREADS + thread < STAGED) tile[v * THREADS + thread] = x[v];
    }
  } else {
    for (uint i = thread; i < STAGED; i += THREADS) {
      tile[i] = fetch_anywhere<RADIUS, MARGIN>(top + i / PITCH, left + i % PITCH * VECTOR_SIZE<T>, pixels, p);
    }
  }
  __syncthreads();

  // 2. Read each row of pixels once, and add it to every row of results that it lies under.
  const uint lane = thread % CONVOLVE_LANES;
  const uint band = thread / CONVOLVE_LANES * ROWS;
  Vector<T> sums[ROWS];
#pragma unroll
  for (uint r = 0; r < ROWS; ++r) sums[r] = {};
#pragma unroll
  for (uint y = 0; y < ROWS + SIDE - 1; ++y) {
    T line[VECTOR_SIZE<T> + 2 * MARGIN];
#pragma unroll
    for (uint v = 0; v <= 2 * HALO; ++v) {
      const Vector<T> x = tile[(band + y) * PITCH + lane + v];
#pragma unroll
      for (uint e = 0; e < VECTOR_SIZE<T>; ++e) line[v * VECTOR_SIZE<T> + e] = x[e];
    }
#pragma unroll
    for (uint r = 0; r < ROWS; ++r) {
      if (y - r < SIDE) {
#pragma unroll
        for (uint fx = 0; fx < SIDE; ++fx) {
          const uint tap = (y - r) * SIDE + fx;
          const T weight = Vector<T>(weights[tap / VECTOR_SIZE<T>])[tap % VECTOR_SIZE<T>];
#pragma unroll
          for (uint e = 0; e < VECTOR_SIZE<T>; ++e) sums[r][e] += weight * line[MARGIN - RADIUS + fx + e];
        }
      }
    }
  }

  // 3. Store what lies in the image.
  const uint column = left + lane * VECTOR_SIZE<T>;
#pragma unroll
  for (uint r = 0; r < ROWS; ++r) {
    const uint row = top + band + r;
    T* target = result + uint64_t(row) * p.columns + column;
    if (aligned) {
      if (row < p.rows && column < p.columns) store_vector(target, 0, sums[r]);
    } else {
#pragma unroll
      for (uint e = 0; e < VECTOR_SIZE<T>; ++e) {
        if (row < p.rows && column + e < p.columns) target[e] = sums[r][e];
      }
    }
  }
}

}  // namespace kernels::convolve
