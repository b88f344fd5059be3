#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require

layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { int x[]; };
layout(binding = 1) buffer Y { int y[]; };

void main() {
  const int i = int(gl_GlobalInvocationID.x);
  const int sum = subgroupAdd(x[i]);
  if ((i & 31) == 0) y[i / 32] = sum;
}
