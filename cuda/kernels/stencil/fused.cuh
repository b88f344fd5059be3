// Several steps of a 2D stencil in one pass. A subgroup walks down a strip, and each row that it loads ripples through
// a pipeline in registers with a stage for each step. The strip's edges go stale a cell a step, so strips overlap.
// Removes: a round trip to memory for every step but one. Remains: arithmetic, and the overlap.
// Instances: <f32|f64, FUSED_THREADS, 2|4|8>
#include "common/pointers.cuh"
#include "common/subgroup.cuh"
#include "params/stencil.h"

namespace kernels::stencil {

template <class T, uint THREADS, uint STEPS>
__global__ void __launch_bounds__(THREADS) fused(const T* __restrict__ source, T* __restrict__ target, FusedParams p) {
  constexpr uint HALO_LANES = (STEPS + VECTOR_SIZE<T> - 1) / VECTOR_SIZE<T>;
  constexpr uint STRIP = (SUBGROUP_WIDTH - 2 * HALO_LANES) * VECTOR_SIZE<T>;

  // Extends the grid past its edges: repeated if periodic, else mirrored. Every step keeps a mirrored grid mirrored,
  // and there the cell past the edge equals the one at the edge, which is clamping.
  // Differs: `%` is undefined for negative numbers in GLSL, so both twins avoid it.
  const auto fold = [&](int i, uint extent) -> uint {
    if (uint(i) < extent) return uint(i);
    const uint period = p.boundary == BOUNDARY_PERIODIC ? extent : 2 * extent;
    const uint phase = i < 0 ? period - 1 - uint(-1 - i) % period : uint(i) % period;
    return phase < extent ? phase : period - 1 - phase;
  };

  // Under the zero boundary, cells outside the grid are zeroed again after every step.
  const auto confine = [&](Vector<T> cells, int y, int x) -> Vector<T> {
#pragma unroll
    for (uint e = 0; e < VECTOR_SIZE<T>; ++e) {
      if (uint(y) >= p.rows || uint(x) + e >= p.columns) cells[e] = T(0);
    }
    return cells;
  };

  // 1. Find the strip.
  const uint strip = group_index() * (THREADS / SUBGROUP_WIDTH) + subgroup_index();
  if (strip / p.strips_across >= p.strips_down) return;
  const int top = int(strip / p.strips_across * p.strip_rows);
  const int bottom = int(min(uint(top) + p.strip_rows, p.rows));
  const int x = int(strip % p.strips_across * STRIP + lane_index() * VECTOR_SIZE<T>) - int(HALO_LANES * VECTOR_SIZE<T>);
  const bool whole = p.columns % VECTOR_SIZE<T> == 0 && uint(x) < p.columns;
  const bool stores = lane_index() >= HALO_LANES && lane_index() < SUBGROUP_WIDTH - HALO_LANES;
  const bool at_edge =
      top < int(STEPS) || uint(bottom) + STEPS > p.rows || x < 0 || uint(x) + VECTOR_SIZE<T> > p.columns;
  const bool confined = __any_sync(ALL_LANES, at_edge) && p.boundary == BOUNDARY_ZERO;
  uint columns[VECTOR_SIZE<T>];
#pragma unroll
  for (uint e = 0; e < VECTOR_SIZE<T>; ++e) columns[e] = fold(x + int(e), p.columns);

  const T centre = from_bits<T>(Bits<T>(p.centre));
  const T neighbour = from_bits<T>(Bits<T>(p.neighbour));
  Vector<T> above[STEPS], middle[STEPS];
#pragma unroll
  for (uint s = 0; s < STEPS; ++s) {
#pragma unroll
    for (uint e = 0; e < VECTOR_SIZE<T>; ++e) above[s][e] = middle[s][e] = T(0);
  }

  for (int y = top - int(STEPS); y < bottom + int(STEPS); y += int(FUSED_BATCH)) {
    // 2. Load a batch of rows.
    Vector<T> batch[FUSED_BATCH];
    uint64_t starts[FUSED_BATCH];
#pragma unroll
    for (uint r = 0; r < FUSED_BATCH; ++r) starts[r] = uint64_t(fold(y + int(r), p.rows)) * p.columns;
    if (whole) {
#pragma unroll
      for (uint r = 0; r < FUSED_BATCH; ++r) batch[r] = load_vector(source + starts[r], uint(x));
    } else {
#pragma unroll
      for (uint r = 0; r < FUSED_BATCH; ++r) {
#pragma unroll
        for (uint e = 0; e < VECTOR_SIZE<T>; ++e) batch[r][e] = source[starts[r] + columns[e]];
      }
    }

    // 3. Pass them through the stages. Each stage returns the row above the one that it is given.
#pragma unroll
    for (uint s = 0; s < STEPS; ++s) {
      if (confined) {
#pragma unroll
        for (uint r = 0; r < FUSED_BATCH; ++r) batch[r] = confine(batch[r], y + int(r) - int(s), x);
      }
#pragma unroll
      for (uint r = 0; r < FUSED_BATCH; ++r) {
        const Vector<T> below = batch[r];
        const T left = __shfl_up_sync(ALL_LANES, middle[s][VECTOR_SIZE<T> - 1], 1);
        const T right = __shfl_down_sync(ALL_LANES, middle[s][0], 1);
#pragma unroll
        for (uint e = 0; e < VECTOR_SIZE<T>; ++e) {
          const T across = (e > 0 ? middle[s][(e + VECTOR_SIZE<T> - 1) % VECTOR_SIZE<T>] : left) +
                           (e + 1 < VECTOR_SIZE<T> ? middle[s][(e + 1) % VECTOR_SIZE<T>] : right);
          batch[r][e] = fma(centre, middle[s][e], neighbour * (across + (above[s][e] + below[e])));
        }
        above[s] = middle[s];
        middle[s] = below;
      }
    }

    // 4. Store the rows that have come out whole.
#pragma unroll
    for (uint r = 0; r < FUSED_BATCH; ++r) {
      const int done = y + int(r) - int(STEPS);
      if (stores && done >= top && done < bottom) {
        T* to = target + (uint64_t(uint(done)) * p.columns + uint(x));
        if (whole) {
          store_vector(to, 0, batch[r]);
        } else {
#pragma unroll
          for (uint e = 0; e < VECTOR_SIZE<T>; ++e) {
            if (uint(x) + e < p.columns) to[e] = batch[r][e];
          }
        }
      }
    }
  }
}

}  // namespace kernels::stencil
