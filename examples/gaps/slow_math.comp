#version 460
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() {
  const uint i = gl_GlobalInvocationID.x;
  const float v = abs(x[i]) + 1;
  float sum = 0;
  for (int k = 0; k < 64; ++k) {
    const float term = v + float(k);
#if MENDED
    sum += term * term * term * term * term;
#else
    sum += pow(term, 5);
#endif
  }
  y[i] = sum;
}
