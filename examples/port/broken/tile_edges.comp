#version 460

layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };
layout(push_constant) uniform Parameters { int n; };

shared float tile[256];

void main() {
  const int i = int(gl_GlobalInvocationID.x);
  const int t = int(gl_LocalInvocationID.x);
  tile[t] = x[min(i, n - 1)];
  barrier();
  if (i < n) y[i] = tile[max(t - 1, 0)] + tile[min(t + 1, 255)];
}
