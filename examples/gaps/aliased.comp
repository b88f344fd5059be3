#version 460
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
  const uint i = gl_GlobalInvocationID.x;
  float mean = 0;
  for (uint k = 0; k < 48; ++k) mean += x[i + k] / 64;
  y[i] = mean;
}
