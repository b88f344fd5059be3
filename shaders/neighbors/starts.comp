// Neighbours, after the sort: finds where each bucket starts among the sorted points. One more entry ends the last.
// Types: u32
#version 460
#include "common/pointers.glsl"
#include "params/neighbors.h"

layout(local_size_x = NEIGHBORS_GRID_THREADS) in;
layout(push_constant) uniform Arguments { Pointer keys, starts; NeighborsParams p; };

void main() {
  const uint bucket = group_index() * NEIGHBORS_GRID_THREADS + gl_LocalInvocationID.x;
  if (bucket > p.buckets) return;

  // 1. Search for the first key that is not below the bucket. Buckets beyond the last key need no search.
  uint low = load(keys, p.count - 1) < bucket ? p.count : 0;
  uint high = p.count;
  while (low < high) {
    const uint middle = low + (high - low) / 2;
    if (load(keys, middle) < bucket) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  store(starts, bucket, low);
}
