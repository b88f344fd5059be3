#version 460
#ifndef MENDED
#define MENDED 0
#endif
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
const uint ROOM = MENDED == 1 ? 256 : 6144;
shared float staged[ROOM];

void main() {
  const uint i = gl_GlobalInvocationID.x;
  const uint t = gl_LocalInvocationID.x;
  const uint start = gl_WorkGroupID.x % (ROOM / 256) * 256;
  staged[start + t] = x[i];
  barrier();
  y[i] = staged[start + 255 - t];
}
