#version 460

layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };
layout(push_constant) uniform Parameters { int n; vec3 by; };

void main() {
  const int i = int(gl_GlobalInvocationID.x);
  for (int k = 0; k < 3 && i < n; ++k) y[3 * i + k] = x[3 * i + k] + by[k];
}
