#version 460
#ifndef MENDED
#define MENDED 0
#endif
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
shared float tile[32][32 + MENDED];

void main() {
  const uint i = gl_GlobalInvocationID.x;
  const uint t = gl_LocalInvocationID.x;
  const float value = x[i];
  for (uint k = t; k < 1024; k += 256) tile[k / 32][k % 32] = value + float(k);
  barrier();
  float sum = 0;
  for (uint k = 0; k < 32; ++k) sum += tile[t % 32][(k + t / 32) % 32];
  y[i] = sum;
}
