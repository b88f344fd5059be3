#version 460
#include "scan_block.glsl"

layout(binding = 0) buffer Totals { uint totals[]; };
layout(push_constant) uniform Parameters { uint tiles; };

void main() {
  const uint each = (tiles + THREADS - 1) / THREADS;
  const uint begin = gl_LocalInvocationID.x * each;
  const uint end = min(begin + each, tiles);
  uint own = 0;
  for (uint i = begin; i < end; ++i) own += totals[i];
  uint before = scan_block(own) - own;
  for (uint i = begin; i < end; ++i) {
    const uint total = totals[i];
    totals[i] = before;
    before += total;
  }
}
