// Histogram, privatised: each workgroup counts in shared memory, with up to 32 copies of every counter so that each
// lane has a bank to itself, and adds its totals to global memory once.
// Removes: global atomics for each value, and conflicts between equal values. Remains: memory bandwidth.
// Types: u32 u64
#version 460
#include "common/pointers.glsl"
#include "params/histogram.h"

layout(constant_id = 0) const uint THREADS = 1024;
layout(constant_id = 1) const uint VECTORS = 4;
layout(constant_id = 2) const uint SLOTS = 8192;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments { Pointer values, counts; HistogramParams p; };

shared uint tallies[SLOTS];

void tally(T value) {
  const T bin = value - p.first_bin;
  if (bin < p.bins) atomicAdd(tallies[uint(bin) * p.copies + (gl_LocalInvocationID.x & (p.copies - 1))], 1);
}

void main() {
  const uint ROW = THREADS * VECTOR_SIZE;
  const uint TILE = ROW * VECTORS;
  const uint thread = gl_LocalInvocationID.x;

  // 1. Clear the private counters.
  for (uint i = thread; i < p.bins * p.copies; i += THREADS) tallies[i] = 0;
  barrier();

  // 2. Count whole tiles, starting every load before using any.
  uint64_t first = uint64_t(group_index()) * TILE;
  for (; first + TILE <= p.count; first += uint64_t(group_count()) * TILE) {
    Vector x[VECTORS];
    [[unroll]] for (uint v = 0; v < VECTORS; ++v) {
      x[v] = load_vector(advance(values, first + thread * VECTOR_SIZE), v * ROW);
    }
    [[unroll]] for (uint v = 0; v < VECTORS; ++v) {
      [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) tally(x[v][e]);
    }
  }

  // 3. One workgroup meets the ragged tile.
  const uint valid = valid_in_tile(p.count, first, TILE);
  for (uint i = thread; i < valid; i += THREADS) tally(load(advance(values, first), i));
  barrier();

  // 4. Total each bin's copies, each thread starting at another bank, and publish.
  for (uint bin = thread; bin < p.bins; bin += THREADS) {
    uint total = 0;
    for (uint copy = 0; copy < p.copies; ++copy) total += tallies[bin * p.copies + ((bin + copy) & (p.copies - 1))];
    if (total != 0) atomicAdd(Words(counts).at[p.first_bin + bin], total);
  }
}
