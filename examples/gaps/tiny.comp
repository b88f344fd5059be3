#version 460
layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer X { float x[]; };
layout(binding = 1) restrict writeonly buffer Y { float y[]; };

void main() {
  const uint first = gl_WorkGroupID.x * 1024 + gl_LocalInvocationID.x;
  for (uint k = 0; k < 1024; k += 256) y[first + k] = x[first + k] + 1;
}
