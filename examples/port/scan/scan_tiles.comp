#version 460
#include "scan_block.glsl"

layout(binding = 0) readonly buffer Values { uint values[]; };
layout(binding = 1) writeonly buffer Prefix { uint prefix[]; };
layout(binding = 2) writeonly buffer Totals { uint totals[]; };
layout(push_constant) uniform Parameters { uint n; };

void main() {
  const uint i = gl_GlobalInvocationID.x;
  const uint sum = scan_block(i < n ? values[i] : 0);
  if (i < n) prefix[i] = sum;
  if (gl_LocalInvocationID.x == THREADS - 1) totals[gl_WorkGroupID.x] = sum;
}
