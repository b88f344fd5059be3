#version 460
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
  const uint i = gl_GlobalInvocationID.x;
  float power = x[i];
  float chosen = 0;
  for (uint k = 0; k < 32; ++k) {
    chosen = k == i / 32 % 32 ? power : chosen;
    power = power * 0.5 + 1;
  }
  y[i] = chosen;
}
