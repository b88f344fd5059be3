// Convolve with a square filter whose SIDE is known when compiling. A workgroup stages a tile and its halo in shared
// memory; each thread then makes ROWS vectors of results in registers, using each pixel that it reads many times.
// Removes: a load and the boundary tests for every weight. Remains: memory bandwidth.
// Types: f32 f64
#version 460
#include "common/edges.glsl"
#include "common/pointers.glsl"
#include "params/convolve.h"

layout(constant_id = 0) const uint THREADS = 128;
layout(constant_id = 1) const uint ROWS = 4;
layout(constant_id = 2) const uint SIDE = 5;
layout(local_size_x_id = 0) in;
// Differs: a uniform block pads each element of an array to 16 bytes, so the weights are declared as vectors.
layout(binding = 0) uniform Filter { Vector weights[CONVOLVE_UNIFORM_BYTES / 16]; };
layout(push_constant) uniform Arguments { Pointer pixels, result; ConvolveParams p; };

const uint RADIUS = SIDE / 2;
const uint HALO = (RADIUS + VECTOR_SIZE - 1) / VECTOR_SIZE;  // vectors on either side
const uint MARGIN = HALO * VECTOR_SIZE;
const uint TILE_ROWS = THREADS / CONVOLVE_LANES * ROWS;
const uint TILE_COLUMNS = CONVOLVE_LANES * VECTOR_SIZE;
const uint PITCH = CONVOLVE_LANES + 2 * HALO;
const uint STAGED = (TILE_ROWS + 2 * RADIUS) * PITCH;
const uint LOADS = (STAGED + THREADS - 1) / THREADS;

shared Vector tile[STAGED];

// The vector at (shifted_row - RADIUS, shifted_column - MARGIN), wherever that lies.
Vector fetch_anywhere(uint shifted_row, uint shifted_column) {
  const uint row = source_of(shifted_row, RADIUS, p.rows, p.boundary);
  Vector x = Vector(0);
  [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) {
    const uint column = source_of(shifted_column + e, MARGIN, p.columns, p.boundary);
    if (row != NOWHERE && column != NOWHERE) x[e] = load(advance(pixels, uint64_t(row) * p.columns), column);
  }
  return x;
}

void main() {
  const uint thread = gl_LocalInvocationID.x;
  const uint tiles_across = (p.columns + TILE_COLUMNS - 1) / TILE_COLUMNS;
  const uint top = group_index() / tiles_across * TILE_ROWS;
  const uint left = group_index() % tiles_across * TILE_COLUMNS;
  const bool aligned = p.columns % VECTOR_SIZE == 0;
  const bool inside = top >= RADIUS && top + TILE_ROWS + RADIUS <= p.rows && left >= MARGIN &&
                      left + TILE_COLUMNS + MARGIN <= p.columns;

  // 1. Stage the tile. Away from the edges, start every load before using any.
  if (inside) {
    const Pointer corner = advance(pixels, uint64_t(top - RADIUS) * p.columns + (left - MARGIN));
    Vector x[LOADS];
    [[unroll]] for (uint v = 0; v < LOADS; ++v) {
      const uint i = min(v * THREADS + thread, STAGED - 1);
      const Pointer source = advance(corner, uint64_t(i / PITCH) * p.columns + i % PITCH * VECTOR_SIZE);
      if (aligned) {
        x[v] = load_vector(source, 0);
      } else {
        [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) x[v][e] = load(source, e);
      }
    }
    [[unroll]] for (uint v = 0; v < LOADS; ++v) {
      if (v * THREADS + thread < STAGED) tile[v * THREADS + thread] = x[v];
    }
  } else {
    for (uint i = thread; i < STAGED; i += THREADS) {
      tile[i] = fetch_anywhere(top + i / PITCH, left + i % PITCH * VECTOR_SIZE);
    }
  }
  barrier();

  // 2. Read each row of pixels once, and add it to every row of results that it lies under.
  const uint lane = thread % CONVOLVE_LANES;
  const uint band = thread / CONVOLVE_LANES * ROWS;
  Vector sums[ROWS];
  [[unroll]] for (uint r = 0; r < ROWS; ++r) sums[r] = Vector(0);
  [[unroll]] for (uint y = 0; y < ROWS + SIDE - 1; ++y) {
    T line[VECTOR_SIZE + 2 * MARGIN];
    [[unroll]] for (uint v = 0; v <= 2 * HALO; ++v) {
      const Vector x = tile[(band + y) * PITCH + lane + v];
      [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) line[v * VECTOR_SIZE + e] = x[e];
    }
    [[unroll]] for (uint r = 0; r < ROWS; ++r) {
      if (y - r < SIDE) {
        [[unroll]] for (uint fx = 0; fx < SIDE; ++fx) {
          const uint tap = (y - r) * SIDE + fx;
          const T weight = weights[tap / VECTOR_SIZE][tap % VECTOR_SIZE];
          [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) sums[r][e] += weight * line[MARGIN - RADIUS + fx + e];
        }
      }
    }
  }

  // 3. Store what lies in the image.
  const uint column = left + lane * VECTOR_SIZE;
  [[unroll]] for (uint r = 0; r < ROWS; ++r) {
    const uint row = top + band + r;
    const Pointer target = advance(result, uint64_t(row) * p.columns + column);
    if (aligned) {
      if (row < p.rows && column < p.columns) store_vector(target, 0, sums[r]);
    } else {
      [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) {
        if (row < p.rows && column + e < p.columns) store(target, e, sums[r][e]);
      }
    }
  }
}
