#version 460
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
  const uint i = gl_GlobalInvocationID.x;
  float terms[32];
  terms[0] = x[i];
  for (int k = 1; k < 32; ++k) terms[k] = terms[k - 1] * 0.5 + 1;
  float sum = 0;
  for (int k = 31; k >= 0; --k) sum = sum * 0.5 + terms[k];
  y[i] = sum;
}
