// Several steps of a 2D stencil in one pass. A subgroup walks down a strip, and each row that it loads ripples through
// a pipeline in registers with a stage for each step. The strip's edges go stale a cell a step, so strips overlap.
// Removes: a round trip to memory for every step but one. Remains: arithmetic, and the overlap.
// Types: f32 f64
#version 460
#include "common/pointers.glsl"
#include "common/subgroup.glsl"
#include "params/stencil.h"

layout(constant_id = 0) const uint THREADS = 128;
layout(constant_id = 1) const uint STEPS = 8;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments { Pointer source, target; FusedParams p; };

const uint HALO_LANES = (STEPS + VECTOR_SIZE - 1) / VECTOR_SIZE;
const uint STRIP = (SUBGROUP_WIDTH - 2 * HALO_LANES) * VECTOR_SIZE;

// Extends the grid past its edges: repeated if periodic, else mirrored. Every step keeps a mirrored grid mirrored,
// and there the cell past the edge equals the one at the edge, which is clamping.
// Differs: `%` is undefined for negative numbers in GLSL, so both twins avoid it.
uint fold(int i, uint extent) {
  if (uint(i) < extent) return uint(i);
  const uint period = p.boundary == BOUNDARY_PERIODIC ? extent : 2 * extent;
  const uint phase = i < 0 ? period - 1 - uint(-1 - i) % period : uint(i) % period;
  return phase < extent ? phase : period - 1 - phase;
}

// Under the zero boundary, cells outside the grid are zeroed again after every step.
Vector confine(Vector cells, int y, int x) {
  [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) {
    if (uint(y) >= p.rows || uint(x) + e >= p.columns) cells[e] = T(0);
  }
  return cells;
}

void main() {
  // 1. Find the strip.
  const uint strip = group_index() * (THREADS / SUBGROUP_WIDTH) + subgroup_index();
  if (strip / p.strips_across >= p.strips_down) return;
  const int top = int(strip / p.strips_across * p.strip_rows);
  const int bottom = int(min(uint(top) + p.strip_rows, p.rows));
  const int x = int(strip % p.strips_across * STRIP + lane_index() * VECTOR_SIZE) - int(HALO_LANES * VECTOR_SIZE);
  const bool whole = p.columns % VECTOR_SIZE == 0 && uint(x) < p.columns;
  const bool stores = lane_index() >= HALO_LANES && lane_index() < SUBGROUP_WIDTH - HALO_LANES;
  const bool at_edge = top < int(STEPS) || uint(bottom) + STEPS > p.rows || x < 0 || uint(x) + VECTOR_SIZE > p.columns;
  const bool confined = subgroupAny(at_edge) && p.boundary == BOUNDARY_ZERO;
  uint columns[VECTOR_SIZE];
  [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) columns[e] = fold(x + int(e), p.columns);

  const T centre = from_bits(Bits(p.centre));
  const T neighbour = from_bits(Bits(p.neighbour));
  Vector above[STEPS], middle[STEPS];
  [[unroll]] for (uint s = 0; s < STEPS; ++s) {
    [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) above[s][e] = middle[s][e] = T(0);
  }

  for (int y = top - int(STEPS); y < bottom + int(STEPS); y += int(FUSED_BATCH)) {
    // 2. Load a batch of rows.
    Vector batch[FUSED_BATCH];
    uint64_t starts[FUSED_BATCH];
    [[unroll]] for (uint r = 0; r < FUSED_BATCH; ++r) starts[r] = uint64_t(fold(y + int(r), p.rows)) * p.columns;
    if (whole) {
      [[unroll]] for (uint r = 0; r < FUSED_BATCH; ++r) batch[r] = load_vector(advance(source, starts[r]), uint(x));
    } else {
      [[unroll]] for (uint r = 0; r < FUSED_BATCH; ++r) {
        [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) batch[r][e] = load(advance(source, starts[r]), columns[e]);
      }
    }

    // 3. Pass them through the stages. Each stage returns the row above the one that it is given.
    [[unroll]] for (uint s = 0; s < STEPS; ++s) {
      if (confined) {
        [[unroll]] for (uint r = 0; r < FUSED_BATCH; ++r) batch[r] = confine(batch[r], y + int(r) - int(s), x);
      }
      [[unroll]] for (uint r = 0; r < FUSED_BATCH; ++r) {
        const Vector below = batch[r];
        const T left = subgroupShuffleUp(middle[s][VECTOR_SIZE - 1], 1);
        const T right = subgroupShuffleDown(middle[s][0], 1);
        [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) {
          const T across = (e > 0 ? middle[s][(e + VECTOR_SIZE - 1) % VECTOR_SIZE] : left) +
                           (e + 1 < VECTOR_SIZE ? middle[s][(e + 1) % VECTOR_SIZE] : right);
          batch[r][e] = fma(centre, middle[s][e], neighbour * (across + (above[s][e] + below[e])));
        }
        above[s] = middle[s];
        middle[s] = below;
      }
    }

    // 4. Store the rows that have come out whole.
    [[unroll]] for (uint r = 0; r < FUSED_BATCH; ++r) {
      const int done = y + int(r) - int(STEPS);
      if (stores && done >= top && done < bottom) {
        const Pointer to = advance(target, uint64_t(uint(done)) * p.columns + uint(x));
        if (whole) {
          store_vector(to, 0, batch[r]);
        } else {
          [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) {
            if (uint(x) + e < p.columns) store(to, e, batch[r][e]);
          }
        }
      }
    }
  }
}
