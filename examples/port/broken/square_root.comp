#version 460

layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };
layout(push_constant) uniform Parameters { int n; };

void main() {
  const int i = int(gl_GlobalInvocationID.x);
  if (i < n) y[i] = sqrt(x[i]);
}
