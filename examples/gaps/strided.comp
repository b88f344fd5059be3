#version 460
#ifndef MENDED
#define MENDED 0
#endif
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
  const uint i = gl_GlobalInvocationID.x;
  const uint column = i % 32 * (gl_NumWorkGroups.x * 8) + i / 32;
  const uint at = MENDED == 1 ? i : column;
  y[at] = 2 * x[at];
}
