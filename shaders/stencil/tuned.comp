// Each thread holds a brick of WIDTH x ROWS x PLANES cells and its halo in registers; left and right come by shuffle.
// Removes: shared memory, barriers and most repeated loads. Remains: memory bandwidth, and halos from the caches.
// Types: f32 f64
#version 460
#include "common/pointers.glsl"
#include "common/subgroup.glsl"
#include "params/stencil.h"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint DIMENSIONS = 2;
layout(constant_id = 2) const uint WIDTH = 1;
layout(constant_id = 3) const uint ROWS = 4;
layout(constant_id = 4) const uint PLANES = 1;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments { Pointer source, target; StencilParams p; };

const uint ROW_HALO = DIMENSIONS >= 2 ? 1 : 0;
const uint PLANE_HALO = DIMENSIONS == 3 ? 1 : 0;
const uint HELD_ROWS = ROWS + 2 * ROW_HALO;
const uint HELD_PLANES = PLANES + 2 * PLANE_HALO;

// The cell that stands in for index `i`, which may be -1 or past the end.
uint stand_in(uint i, uint extent) {
  if (i < extent) return i;
  return (i == ~0u) == (p.boundary == BOUNDARY_PERIODIC) ? extent - 1 : 0;
}

bool counts(uint i, uint extent) { return i < extent || p.boundary != BOUNDARY_ZERO; }

uint64_t row_start(uint z, uint y) {
  if (DIMENSIONS == 1) return uint64_t(0);
  return uint64_t((DIMENSIONS == 3 ? stand_in(z, p.planes) * p.rows : 0) + stand_in(y, p.rows)) * p.columns;
}

T load_cell(Pointer row, uint x) { return counts(x, p.columns) ? load(row, stand_in(x, p.columns)) : T(0); }

void main() {
  // 1. Find the brick. A workgroup is 2^log_across threads wide, and as tall as the rest make it.
  const uint line = DIMENSIONS == 1 ? 0 : group_index() / p.groups_across;
  const uint slab = DIMENSIONS == 3 ? line / p.groups_down : 0;
  const uint down = thread_index() >> p.log_across;
  const uint across = thread_index() - (down << p.log_across);
  const uint x = (((group_index() - line * p.groups_across) << p.log_across) + across) * WIDTH;
  const uint top = ((line - slab * p.groups_down) * (THREADS >> p.log_across) + down) * ROWS;
  const uint front = slab * PLANES;
  if (top >= p.rows || front >= p.planes) return;
  const bool whole = x + WIDTH <= p.columns;

  // 2. Load it with its halo. The corners are never used, and the compiler drops their loads.
  Vector cells[HELD_PLANES * HELD_ROWS];
  if (whole && WIDTH != 1) {
    [[unroll]] for (uint i = 0; i < HELD_PLANES * HELD_ROWS; ++i) {
      const uint64_t start = row_start(front + i / HELD_ROWS - PLANE_HALO, top + i % HELD_ROWS - ROW_HALO);
      cells[i] = load_vector(advance(source, start), x);
    }
  } else {
    [[unroll]] for (uint i = 0; i < HELD_PLANES * HELD_ROWS; ++i) {
      const uint64_t start = row_start(front + i / HELD_ROWS - PLANE_HALO, top + i % HELD_ROWS - ROW_HALO);
      [[unroll]] for (uint e = 0; e < WIDTH; ++e) cells[i][e] = load_cell(advance(source, start), x + e);
    }
  }
  T beyond[PLANES * ROWS];
  const bool is_first = lane_index() == 0;
  const bool is_last = lane_index() == SUBGROUP_WIDTH - 1;
  [[unroll]] for (uint i = 0; i < PLANES * ROWS; ++i) {
    const Pointer row = advance(source, row_start(front + i / ROWS, top + i % ROWS));
    beyond[i] = is_first || is_last ? load_cell(row, is_first ? x - 1 : x + WIDTH) : T(0);
  }

  // 3. Blend and store.
  const T centre = from_bits(Bits(p.centre));
  const T neighbour = from_bits(Bits(p.neighbour));
  [[unroll]] for (uint i = 0; i < PLANES * ROWS; ++i) {
    const uint z = front + i / ROWS;
    const uint y = top + i % ROWS;
    const uint at = (i / ROWS + PLANE_HALO) * HELD_ROWS + i % ROWS + ROW_HALO;
    const T left = subgroupShuffleUp(cells[at][WIDTH - 1], 1);
    const T right = subgroupShuffleDown(cells[at][0], 1);
    Vector result;
    [[unroll]] for (uint e = 0; e < WIDTH; ++e) {
      T sum = (e > 0 ? cells[at][(e + WIDTH - 1) % WIDTH] : is_first ? beyond[i] : left) +
              (e + 1 < WIDTH ? cells[at][(e + 1) % WIDTH] : is_last ? beyond[i] : right);
      if (DIMENSIONS >= 2) {
        sum += (counts(y - 1, p.rows) ? cells[at - ROW_HALO][e] : T(0)) +
               (counts(y + 1, p.rows) ? cells[at + ROW_HALO][e] : T(0));
      }
      if (DIMENSIONS == 3) {
        sum += (counts(z - 1, p.planes) ? cells[at - PLANE_HALO * HELD_ROWS][e] : T(0)) +
               (counts(z + 1, p.planes) ? cells[at + PLANE_HALO * HELD_ROWS][e] : T(0));
      }
      result[e] = fma(centre, cells[at][e], neighbour * sum);
    }
    if (y < p.rows && z < p.planes) {
      const Pointer to = advance(target, row_start(z, y) + x);
      if (whole && WIDTH != 1) {
        store_vector(to, 0, result);
      } else {
        [[unroll]] for (uint e = 0; e < WIDTH; ++e) {
          if (x + e < p.columns) store(to, e, result[e]);
        }
      }
    }
  }
}
