// Transposes a matrix with one short side, such as pixels by three channels, or with TO_PLANES = 0 the reverse.
// A tile is a run of whole pixels: contiguous on the interleaved side, and one run a channel on the planar side.
// Removes: the idle threads of a square tile that is mostly empty. Remains: memory bandwidth.
// Types: u32 u64
#version 460
#include "common/pointers.glsl"
#include "params/transpose.h"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint ITEMS = 16;
layout(constant_id = 2) const uint TO_PLANES = 1;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments { Pointer source, target; ChannelsParams p; };

shared T tile[THREADS * ITEMS + THREADS * ITEMS / 32];

// A gap after every 32 elements spreads an even number of channels over the banks.
uint padded(uint index) { return index + index / 32; }

// The `index`th element of a tile on one side: whether there is one, and its place in the matrix and in the tile.
bool locate(bool planar, uint index, uint start, out uint64_t in_matrix, out uint in_tile) {
  const uint pixels = min(1u << p.log_run, p.pixels - start);
  const uint channel = index >> p.log_run;
  const uint pixel = index - (channel << p.log_run);
  in_matrix = planar ? uint64_t(channel) * p.pixels + start + pixel : uint64_t(start) * p.channels + index;
  in_tile = padded(planar ? pixel * p.channels + channel : index);
  return planar ? channel < p.channels && pixel < pixels : index < pixels * p.channels;
}

void main() {
  const uint matrix = group_index() / p.runs;
  if (matrix >= p.matrices) return;
  const uint start = (group_index() % p.runs) << p.log_run;
  const uint64_t first = uint64_t(matrix) * p.pixels * p.channels;
  uint64_t in_matrix;
  uint in_tile;

  // 1. Read one side, with every load in flight at once.
  T x[ITEMS];
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    const bool present = locate(TO_PLANES == 0, i * THREADS + gl_LocalInvocationID.x, start, in_matrix, in_tile);
    x[i] = present ? load(advance(source, first + in_matrix), 0) : T(0);
  }
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    if (locate(TO_PLANES == 0, i * THREADS + gl_LocalInvocationID.x, start, in_matrix, in_tile)) tile[in_tile] = x[i];
  }
  barrier();

  // 2. Write the other.
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    if (locate(TO_PLANES != 0, i * THREADS + gl_LocalInvocationID.x, start, in_matrix, in_tile)) {
      store(advance(target, first + in_matrix), 0, tile[in_tile]);
    }
  }
}
