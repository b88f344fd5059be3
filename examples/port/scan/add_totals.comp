#version 460

layout(local_size_x = THREADS) in;
layout(binding = 0) buffer Prefix { uint prefix[]; };
layout(binding = 1) readonly buffer Totals { uint totals[]; };
layout(push_constant) uniform Parameters { uint n; };

void main() {
  const uint i = gl_GlobalInvocationID.x;
  if (i < n) prefix[i] += totals[gl_WorkGroupID.x];
}
