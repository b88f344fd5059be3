// Convolve with a filter whose COLUMNS are known when compiling, and which has up to HEIGHT rows. A workgroup stages a
// tile and its halo in shared memory; each thread then makes ROWS vectors of results in registers, using each pixel
// that it reads many times. With UNROLLED, the filter has exactly HEIGHT rows.
// Removes: a load and the boundary tests for every weight. Remains: memory bandwidth; from 9x9 on, arithmetic.
// Instances: <f32|f64, CONVOLVE_TILE_THREADS, CONVOLVE_ROWS, 3, 3, 1>
// Instances: <f32|f64, CONVOLVE_TILE_THREADS/2, 2*CONVOLVE_ROWS, 3, 3, 1>
// Instances: <f32|f64, CONVOLVE_TILE_THREADS, CONVOLVE_ROWS|CONVOLVE_ROWS+1, 5, 5, 1>
// Instances: <f32|f64, CONVOLVE_TILE_THREADS/2, 2*CONVOLVE_ROWS, 5, 5, 1>
// Instances: <f32|f64, CONVOLVE_TILE_THREADS, CONVOLVE_ROWS, 7, 7, 1>
// Instances: <f32|f64, CONVOLVE_TILE_THREADS/2, 2*CONVOLVE_ROWS, 7, 7, 1>
// Instances: <f32, CONVOLVE_TILE_THREADS, CONVOLVE_ROWS, 9, 9, 1>
// Instances: <f32, CONVOLVE_TILE_THREADS, CONVOLVE_ROWS, 11, 11, 1>
// Instances: <f32, CONVOLVE_TILE_THREADS, CONVOLVE_ROWS, 13, 13, 1>
// Instances: <f32, CONVOLVE_TILE_THREADS, CONVOLVE_ROWS, 15, 15, 1>
// Instances: <f32|f64, CONVOLVE_TILE_THREADS, CONVOLVE_ROWS, 1|3|5|7|9|11|13|15, CONVOLVE_MOST_SIDE, 0>
#include "common/edges.cuh"
#include "common/pointers.cuh"
#include "params/convolve.h"

namespace kernels::convolve {

// One thread's state, which GLSL keeps in globals.
template <class T, uint THREADS, uint ROWS, uint COLUMNS, uint HEIGHT, uint UNROLLED>
struct Convolution {
  static constexpr uint RADIUS = COLUMNS / 2;
  static constexpr uint HALO = (RADIUS + VECTOR_SIZE<T> - 1) / VECTOR_SIZE<T>;  // vectors on either side
  static constexpr uint MARGIN = HALO * VECTOR_SIZE<T>;
  static constexpr uint TILE_ROWS = THREADS / CONVOLVE_LANES * ROWS;
  static constexpr uint TILE_COLUMNS = CONVOLVE_LANES * VECTOR_SIZE<T>;
  static constexpr uint PITCH = CONVOLVE_LANES + 2 * HALO;
  static constexpr uint STAGED = (TILE_ROWS + HEIGHT - 1) * PITCH;
  static constexpr uint LOADS = (STAGED + THREADS - 1) / THREADS;
  static constexpr uint TAP_PITCH = (COLUMNS + VECTOR_SIZE<T> - 1) / VECTOR_SIZE<T>;

  const T* __restrict__ weights;
  const T* __restrict__ pixels;
  T* __restrict__ result;
  ConvolveParams p;
  Vector<T>* tile;
  Vector<T>* taps;  // the weights, with each row starting a vector

  uint top;  // of the tile that was loaded last
  uint left;
  Vector<T> ahead[LOADS];
  Vector<T> sums[ROWS];

  __device__ uint filter_rows() { return UNROLLED != 0 ? HEIGHT : p.filter_rows; }
  __device__ uint staged_count() { return (TILE_ROWS + filter_rows() - 1) * PITCH; }
  __device__ uint tiles_across() { return (p.columns + TILE_COLUMNS - 1) / TILE_COLUMNS; }
  __device__ bool is_aligned() { return p.columns % VECTOR_SIZE<T> == 0; }

  // Whether the tile and its halo lie wholly in the image.
  __device__ bool is_inside() {
    const uint reach = filter_rows() / 2;
    return top >= reach && top + TILE_ROWS + reach <= p.rows && left != 0 && left + TILE_COLUMNS + MARGIN <= p.columns;
  }

  // Where vector `i` of a tile that is inside lies, from the tile's corner.
  __device__ const T* corner() { return pixels + (uint64_t(top - filter_rows() / 2) * p.columns + (left - MARGIN)); }
  __device__ uint64_t offset_of(uint i) { return uint64_t(i / PITCH) * p.columns + i % PITCH * VECTOR_SIZE<T>; }
  __device__ uint own_vector(uint v) { return min(v * THREADS + threadIdx.x, staged_count() - 1); }

  // Starts every load of the tile at (top, left), if it is inside.
  __device__ void load_ahead(bool wanted) {
    if (!wanted || !is_inside()) return;
    if (is_aligned()) {
#pragma unroll
      for (uint v = 0; v < LOADS; ++v) ahead[v] = load_vector(corner() + offset_of(own_vector(v)), 0);
      return;
    }
#pragma unroll
    for (uint v = 0; v < LOADS; ++v) {
#pragma unroll
      for (uint e = 0; e < VECTOR_SIZE<T>; ++e) ahead[v][e] = corner()[offset_of(own_vector(v)) + e];
    }
  }

  // Vector `i` of the tile and its halo, wherever that lies.
  __device__ Vector<T> fetch_anywhere(uint i) {
    const uint row = source_of(top + i / PITCH, filter_rows() / 2, p.rows, p.boundary);
    Vector<T> x;
#pragma unroll
    for (uint e = 0; e < VECTOR_SIZE<T>; ++e) {
      const uint column = source_of(left + i % PITCH * VECTOR_SIZE<T> + e, MARGIN, p.columns, p.boundary);
      x[e] = T(0);
      if (row != NOWHERE && column != NOWHERE) x[e] = (pixels + uint64_t(row) * p.columns)[column];
    }
    return x;
  }

  __device__ void stage_tile() {
    const uint thread = threadIdx.x;
    if (is_inside()) {
#pragma unroll
      for (uint v = 0; v < LOADS; ++v) {
        if (v * THREADS + thread < STAGED) tile[v * THREADS + thread] = ahead[v];
      }
    } else {
      for (uint i = thread; i < staged_count(); i += THREADS) tile[i] = fetch_anywhere(i);
    }
  }

  __device__ void stage_taps() {
#pragma unroll 1
    for (uint i = threadIdx.x; i < filter_rows() * TAP_PITCH; i += THREADS) {
      Vector<T> x;
#pragma unroll
      for (uint e = 0; e < VECTOR_SIZE<T>; ++e) {
        x[e] = weights[i / TAP_PITCH * COLUMNS + min(i % TAP_PITCH * VECTOR_SIZE<T> + e, COLUMNS - 1)];
      }
      taps[i] = x;
    }
  }

  __device__ Vector<T> taps_at(uint row, uint v) { return taps[row * TAP_PITCH + v]; }

  // Reads one row of pixels, and adds it to every row of the thread's results that it lies under.
  __device__ void add_row(uint y) {
    const uint band = threadIdx.x / CONVOLVE_LANES * ROWS;
    T line[VECTOR_SIZE<T> + 2 * MARGIN];
#pragma unroll
    for (uint v = 0; v <= 2 * HALO; ++v) {
      const Vector<T> x = tile[(band + y) * PITCH + threadIdx.x % CONVOLVE_LANES + v];
#pragma unroll
      for (uint e = 0; e < VECTOR_SIZE<T>; ++e) line[v * VECTOR_SIZE<T> + e] = x[e];
    }
#pragma unroll
    for (uint r = 0; r < ROWS; ++r) {
      if (y - r < filter_rows()) {
        Vector<T> row_taps[TAP_PITCH];
#pragma unroll
        for (uint v = 0; v < TAP_PITCH; ++v) row_taps[v] = taps_at(y - r, v);
#pragma unroll
        for (uint fx = 0; fx < COLUMNS; ++fx) {
          const T weight = row_taps[fx / VECTOR_SIZE<T>][fx % VECTOR_SIZE<T>];
#pragma unroll
          for (uint e = 0; e < VECTOR_SIZE<T>; ++e) sums[r][e] += weight * line[MARGIN - RADIUS + fx + e];
        }
      }
    }
  }

  // Stores those of the thread's results that lie in the image.
  __device__ void write_sums(uint first_row, uint column) {
#pragma unroll
    for (uint r = 0; r < ROWS; ++r) {
      const uint row = first_row + r;
      T* target = result + (uint64_t(row) * p.columns + column);
      if (is_aligned()) {
        if (row < p.rows && column < p.columns) store_vector(target, 0, sums[r]);
      } else {
#pragma unroll
        for (uint e = 0; e < VECTOR_SIZE<T>; ++e) {
          if (row < p.rows && column + e < p.columns) target[e] = sums[r][e];
        }
      }
    }
  }

  __device__ void convolve_tiles() {
    const uint thread = threadIdx.x;
    top = group_index() / tiles_across() * p.tiles_down * TILE_ROWS;
    left = group_index() % tiles_across() * TILE_COLUMNS;
    const uint bottom = min(top + p.tiles_down * TILE_ROWS, p.rows);
    load_ahead(true);
    stage_taps();
#pragma unroll 1
    while (top < bottom) {
      // 1. Stage the tile, and start loading the one below it.
      stage_tile();
      __syncthreads();
      const uint first_row = top + thread / CONVOLVE_LANES * ROWS;
      top += TILE_ROWS;
      load_ahead(top < bottom);

      // 2. Add up the rows.
#pragma unroll
      for (uint r = 0; r < ROWS; ++r) {
#pragma unroll
        for (uint e = 0; e < VECTOR_SIZE<T>; ++e) sums[r][e] = T(0);
      }
      if (UNROLLED != 0) {
#pragma unroll
        for (uint y = 0; y < ROWS + HEIGHT - 1; ++y) add_row(y);
      } else {
#pragma unroll 1
        for (uint y = 0; y < ROWS + p.filter_rows - 1; ++y) add_row(y);
      }

      // 3. Store the results.
      write_sums(first_row, left + thread % CONVOLVE_LANES * VECTOR_SIZE<T>);
      __syncthreads();
    }
  }
};

// Differs: the arguments and the shared memory reach the phases through a struct.
template <class T, uint THREADS, uint ROWS, uint COLUMNS, uint HEIGHT, uint UNROLLED>
__global__ void __launch_bounds__(THREADS)
    tuned(const T* __restrict__ weights, const T* __restrict__ pixels, T* __restrict__ result, ConvolveParams p) {
  using Thread = Convolution<T, THREADS, ROWS, COLUMNS, HEIGHT, UNROLLED>;
  __shared__ Vector<T> tile[Thread::STAGED];
  __shared__ Vector<T> taps[HEIGHT * Thread::TAP_PITCH];
  Thread{weights, pixels, result, p, tile, taps}.convolve_tiles();
}

}  // namespace kernels::convolve
