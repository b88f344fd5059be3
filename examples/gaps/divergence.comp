#version 460
#ifndef MENDED
#define MENDED 0
#endif
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
  const uint i = gl_GlobalInvocationID.x;
  const uint at = MENDED == 1 ? i : i / 64 * 64 + i % 2 * 32 + i % 64 / 2;
  float v = x[at];
  if (at / 32 % 2 == 0) {
    for (int k = 0; k < 200; ++k) v = v * 0.99 + 0.5;
  } else {
    for (int k = 0; k < 100; ++k) v = v * v * 0.25 + 0.125;
  }
  y[at] = v;
}
