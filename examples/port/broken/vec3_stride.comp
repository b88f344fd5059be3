#version 460

layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { vec3 x[]; };
layout(binding = 1) buffer Y { vec3 y[]; };
layout(push_constant) uniform Parameters { int n; float by_x, by_y, by_z; };

void main() {
  const int i = int(gl_GlobalInvocationID.x);
  if (i < n) y[i] = x[i] + vec3(by_x, by_y, by_z);
}
