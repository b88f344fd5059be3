// Each thread holds a brick of WIDTH x ROWS x PLANES cells and its halo in registers; left and right come by shuffle.
// Removes: shared memory, barriers and most repeated loads. Remains: memory bandwidth, and halos from the caches.
// Instances: <f32, STENCIL_THREADS, 1, 4, 1, 1>
// Instances: <f32, STENCIL_THREADS, 2, 1|4, STENCIL_2D_ROWS, 1>
// Instances: <f32, STENCIL_THREADS, 3, 1|4, STENCIL_3D_ROWS, STENCIL_3D_PLANES>
// Instances: <f64, STENCIL_THREADS, 1, 2, 1, 1>
// Instances: <f64, STENCIL_THREADS, 2, 1|2, STENCIL_2D_ROWS, 1>
// Instances: <f64, STENCIL_THREADS, 3, 1|2, STENCIL_3D_ROWS, STENCIL_3D_PLANES>
#include "common/pointers.cuh"
#include "common/subgroup.cuh"
#include "params/stencil.h"

namespace kernels::stencil {

template <class T, uint THREADS, uint DIMENSIONS, uint WIDTH, uint ROWS, uint PLANES>
__global__ void __launch_bounds__(THREADS)
    tuned(const T* __restrict__ source, T* __restrict__ target, StencilParams p) {
  constexpr uint ROW_HALO = DIMENSIONS >= 2 ? 1 : 0;
  constexpr uint PLANE_HALO = DIMENSIONS == 3 ? 1 : 0;
  constexpr uint HELD_ROWS = ROWS + 2 * ROW_HALO;
  constexpr uint HELD_PLANES = PLANES + 2 * PLANE_HALO;

  // The cell that stands in for index `i`, which may be -1 or past the end.
  const auto stand_in = [&](uint i, uint extent) -> uint {
    if (i < extent) return i;
    return (i == ~0u) == (p.boundary == BOUNDARY_PERIODIC) ? extent - 1 : 0;
  };

  const auto counts = [&](uint i, uint extent) -> bool { return i < extent || p.boundary != BOUNDARY_ZERO; };

  const auto row_start = [&](uint z, uint y) -> uint64_t {
    if (DIMENSIONS == 1) return uint64_t(0);
    return uint64_t((DIMENSIONS == 3 ? stand_in(z, p.planes) * p.rows : 0) + stand_in(y, p.rows)) * p.columns;
  };

  const auto load_cell = [&](const T* row, uint x) -> T {
    return counts(x, p.columns) ? row[stand_in(x, p.columns)] : T(0);
  };

  // 1. Find the brick. A workgroup is 2^log_across threads wide, and as tall as the rest make it.
  const uint line = DIMENSIONS == 1 ? 0 : group_index() / p.groups_across;
  const uint slab = DIMENSIONS == 3 ? line / p.groups_down : 0;
  const uint down = threadIdx.x >> p.log_across;
  const uint across = threadIdx.x - (down << p.log_across);
  const uint x = (((group_index() - line * p.groups_across) << p.log_across) + across) * WIDTH;
  const uint top = ((line - slab * p.groups_down) * (THREADS >> p.log_across) + down) * ROWS;
  const uint front = slab * PLANES;
  if (top >= p.rows || front >= p.planes) return;
  const bool whole = x + WIDTH <= p.columns;

  // 2. Load it with its halo. The corners are never used, and the compiler drops their loads.
  Vector<T> cells[HELD_PLANES * HELD_ROWS];
  if (whole && WIDTH != 1) {
#pragma unroll
    for (uint i = 0; i < HELD_PLANES * HELD_ROWS; ++i) {
      const uint64_t start = row_start(front + i / HELD_ROWS - PLANE_HALO, top + i % HELD_ROWS - ROW_HALO);
      cells[i] = load_vector(source + start, x);
    }
  } else {
#pragma unroll
    for (uint i = 0; i < HELD_PLANES * HELD_ROWS; ++i) {
      const uint64_t start = row_start(front + i / HELD_ROWS - PLANE_HALO, top + i % HELD_ROWS - ROW_HALO);
#pragma unroll
      for (uint e = 0; e < WIDTH; ++e) cells[i][e] = load_cell(source + start, x + e);
    }
  }
  T beyond[PLANES * ROWS];
  const bool is_first = lane_index() == 0;
  const bool is_last = lane_index() == SUBGROUP_WIDTH - 1;
#pragma unroll
  for (uint i = 0; i < PLANES * ROWS; ++i) {
    const T* row = source + row_start(front + i / ROWS, top + i % ROWS);
    beyond[i] = is_first || is_last ? load_cell(row, is_first ? x - 1 : x + WIDTH) : T(0);
  }

  // 3. Blend and store.
  const T centre = from_bits<T>(Bits<T>(p.centre));
  const T neighbour = from_bits<T>(Bits<T>(p.neighbour));
#pragma unroll
  for (uint i = 0; i < PLANES * ROWS; ++i) {
    const uint z = front + i / ROWS;
    const uint y = top + i % ROWS;
    const uint at = (i / ROWS + PLANE_HALO) * HELD_ROWS + i % ROWS + ROW_HALO;
    const T left = __shfl_up_sync(ALL_LANES, cells[at][WIDTH - 1], 1);
    const T right = __shfl_down_sync(ALL_LANES, cells[at][0], 1);
    Vector<T> result;
#pragma unroll
    for (uint e = 0; e < WIDTH; ++e) {
      T sum = (e > 0      ? cells[at][(e + WIDTH - 1) % WIDTH]
               : is_first ? beyond[i]
                          : left) +
              (e + 1 < WIDTH ? cells[at][(e + 1) % WIDTH]
               : is_last     ? beyond[i]
                             : right);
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
      T* to = target + (row_start(z, y) + x);
      if (whole && WIDTH != 1) {
        store_vector(to, 0, result);
      } else {
#pragma unroll
        for (uint e = 0; e < WIDTH; ++e) {
          if (x + e < p.columns) to[e] = result[e];
        }
      }
    }
  }
}

}  // namespace kernels::stencil
