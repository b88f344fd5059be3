// Convolve with a filter whose COLUMNS are known when compiling, and which has up to HEIGHT rows. A workgroup stages a
// tile and its halo in shared memory; each thread then makes ROWS vectors of results in registers, using each pixel
// that it reads many times. With UNROLLED, the filter has exactly HEIGHT rows.
// Removes: a load and the boundary tests for every weight. Remains: memory bandwidth; from 9x9 on, arithmetic.
// Types: f32 f64
#version 460
#include "common/edges.glsl"
#include "common/pointers.glsl"
#include "params/convolve.h"

layout(constant_id = 0) const uint THREADS = 128;
layout(constant_id = 1) const uint ROWS = 4;
layout(constant_id = 2) const uint COLUMNS = 5;
layout(constant_id = 3) const uint HEIGHT = 5;
layout(constant_id = 4) const uint UNROLLED = 1;
layout(local_size_x_id = 0) in;
// Differs: a uniform block pads each element of an array to 16 bytes, so the weights are declared as vectors.
layout(binding = 0) uniform Filter { Vector weights[CONVOLVE_UNIFORM_BYTES / 16]; };
layout(push_constant) uniform Arguments { Pointer pixels, result; ConvolveParams p; };

const uint RADIUS = COLUMNS / 2;
const uint HALO = (RADIUS + VECTOR_SIZE - 1) / VECTOR_SIZE;  // vectors on either side
const uint MARGIN = HALO * VECTOR_SIZE;
const uint TILE_ROWS = THREADS / CONVOLVE_LANES * ROWS;
const uint TILE_COLUMNS = CONVOLVE_LANES * VECTOR_SIZE;
const uint PITCH = CONVOLVE_LANES + 2 * HALO;
const uint STAGED = (TILE_ROWS + HEIGHT - 1) * PITCH;
const uint LOADS = (STAGED + THREADS - 1) / THREADS;
const uint TAP_PITCH = (COLUMNS + VECTOR_SIZE - 1) / VECTOR_SIZE;
// Differs: see `taps_at`. With larger filters, that way takes twice as long.
const bool FROM_UNIFORM = UNROLLED != 0 && HEIGHT <= 9;

shared Vector tile[STAGED];
shared Vector taps[HEIGHT * TAP_PITCH];  // the weights, with each row starting a vector

// Differs: as above.
T weight_at(uint tap) { return weights[tap / VECTOR_SIZE][tap % VECTOR_SIZE]; }

uint top;  // of the tile that was loaded last
uint left;
Vector ahead[LOADS];
Vector sums[ROWS];

uint filter_rows() { return UNROLLED != 0 ? HEIGHT : p.filter_rows; }
uint staged_count() { return (TILE_ROWS + filter_rows() - 1) * PITCH; }
uint tiles_across() { return (p.columns + TILE_COLUMNS - 1) / TILE_COLUMNS; }
bool is_aligned() { return p.columns % VECTOR_SIZE == 0; }

// Whether the tile and its halo lie wholly in the image.
bool is_inside() {
  const uint reach = filter_rows() / 2;
  return top >= reach && top + TILE_ROWS + reach <= p.rows && left != 0 &&
         left + TILE_COLUMNS + MARGIN <= p.columns;
}

// Where vector `i` of a tile that is inside lies, from the tile's corner.
Pointer corner() { return advance(pixels, uint64_t(top - filter_rows() / 2) * p.columns + (left - MARGIN)); }
uint64_t offset_of(uint i) { return uint64_t(i / PITCH) * p.columns + i % PITCH * VECTOR_SIZE; }
uint own_vector(uint v) { return min(v * THREADS + gl_LocalInvocationID.x, staged_count() - 1); }

// Starts every load of the tile at (top, left), if it is inside and aligned.
// Differs: otherwise this reads the first pixels, to no purpose. Behind a branch, the compiler would wait for them.
void load_ahead(bool wanted) {
  const bool real = wanted && is_inside() && is_aligned();
  const Pointer from = real ? corner() : pixels;
  [[unroll]] for (uint v = 0; v < LOADS; ++v) {
    ahead[v] = load_vector_early(advance(from, real ? offset_of(own_vector(v)) : 0), 0);
  }
}

// Vector `i` of the tile and its halo, wherever that lies.
Vector fetch_anywhere(uint i) {
  const uint row = source_of(top + i / PITCH, filter_rows() / 2, p.rows, p.boundary);
  Vector x;
  [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) {
    const uint column = source_of(left + i % PITCH * VECTOR_SIZE + e, MARGIN, p.columns, p.boundary);
    x[e] = T(0);
    if (row != NOWHERE && column != NOWHERE) x[e] = load(advance(pixels, uint64_t(row) * p.columns), column);
  }
  return x;
}

void stage_tile() {
  const uint thread = gl_LocalInvocationID.x;
  // Differs: `load_ahead` has loaded only an aligned tile.
  if (is_inside() && !is_aligned()) {
    [[unroll]] for (uint v = 0; v < LOADS; ++v) {
      [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) {
        ahead[v][e] = load(advance(corner(), offset_of(own_vector(v))), e);
      }
    }
  }
  if (is_inside()) {
    [[unroll]] for (uint v = 0; v < LOADS; ++v) {
      if (v * THREADS + thread < STAGED) tile[v * THREADS + thread] = ahead[v];
    }
  } else {
    for (uint i = thread; i < staged_count(); i += THREADS) tile[i] = fetch_anywhere(i);
  }
}

void stage_taps() {
  [[dont_unroll]] for (uint i = gl_LocalInvocationID.x; i < filter_rows() * TAP_PITCH; i += THREADS) {
    Vector x;
    [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) {
      // Differs: see `weight_at`.
      x[e] = weight_at(i / TAP_PITCH * COLUMNS + min(i % TAP_PITCH * VECTOR_SIZE + e, COLUMNS - 1));
    }
    taps[i] = x;
  }
}

// Differs: the constant cache gives an instruction its weight for free, if the index is known. In CUDA, library calls
// on several streams would share one `__constant__` array, so there the weights always come from shared memory.
Vector taps_at(uint row, uint v) {
  if (!FROM_UNIFORM) return taps[row * TAP_PITCH + v];
  Vector x;
  [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) {
    x[e] = weight_at(row * COLUMNS + min(v * VECTOR_SIZE + e, COLUMNS - 1));
  }
  return x;
}

// Reads one row of pixels, and adds it to every row of the thread's results that it lies under.
void add_row(uint y) {
  const uint band = gl_LocalInvocationID.x / CONVOLVE_LANES * ROWS;
  T line[VECTOR_SIZE + 2 * MARGIN];
  [[unroll]] for (uint v = 0; v <= 2 * HALO; ++v) {
    const Vector x = tile[(band + y) * PITCH + gl_LocalInvocationID.x % CONVOLVE_LANES + v];
    [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) line[v * VECTOR_SIZE + e] = x[e];
  }
  [[unroll]] for (uint r = 0; r < ROWS; ++r) {
    if (y - r < filter_rows()) {
      Vector row_taps[TAP_PITCH];
      [[unroll]] for (uint v = 0; v < TAP_PITCH; ++v) row_taps[v] = taps_at(y - r, v);
      [[unroll]] for (uint fx = 0; fx < COLUMNS; ++fx) {
        const T weight = row_taps[fx / VECTOR_SIZE][fx % VECTOR_SIZE];
        [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) sums[r][e] += weight * line[MARGIN - RADIUS + fx + e];
      }
    }
  }
}

// Stores those of the thread's results that lie in the image.
void write_sums(uint first_row, uint column) {
  [[unroll]] for (uint r = 0; r < ROWS; ++r) {
    const uint row = first_row + r;
    const Pointer target = advance(result, uint64_t(row) * p.columns + column);
    if (is_aligned()) {
      if (row < p.rows && column < p.columns) store_vector(target, 0, sums[r]);
    } else {
      [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) {
        if (row < p.rows && column + e < p.columns) store(target, e, sums[r][e]);
      }
    }
  }
}

void main() {
  const uint thread = gl_LocalInvocationID.x;
  top = group_index() / tiles_across() * p.tiles_down * TILE_ROWS;
  left = group_index() % tiles_across() * TILE_COLUMNS;
  const uint bottom = min(top + p.tiles_down * TILE_ROWS, p.rows);
  load_ahead(true);
  // Differs: as in `taps_at`.
  if (!FROM_UNIFORM) stage_taps();
  [[dont_unroll]] while (top < bottom) {
    // 1. Stage the tile, and start loading the one below it.
    stage_tile();
    barrier();
    const uint first_row = top + thread / CONVOLVE_LANES * ROWS;
    top += TILE_ROWS;
    load_ahead(top < bottom);

    // 2. Add up the rows.
    [[unroll]] for (uint r = 0; r < ROWS; ++r) {
      [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) sums[r][e] = T(0);
    }
    if (UNROLLED != 0) {
      [[unroll]] for (uint y = 0; y < ROWS + HEIGHT - 1; ++y) add_row(y);
    } else {
      [[dont_unroll]] for (uint y = 0; y < ROWS + p.filter_rows - 1; ++y) add_row(y);
    }

    // 3. Store the results.
    write_sums(first_row, left + thread % CONVOLVE_LANES * VECTOR_SIZE);
    barrier();
  }
}
