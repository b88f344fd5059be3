#version 460

layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { int x[]; };
layout(binding = 1) buffer Y { int y[]; };
layout(push_constant) uniform Parameters { int n; };

void main() {
  const int i = int(gl_GlobalInvocationID.x);
  for (int j = 0; j < 32 && i < n; ++j) y[i] += x[32 * i + j];
}
