#version 460

layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Values { uint values[]; };
layout(binding = 1) buffer Counts { uint counts[]; };
layout(push_constant) uniform Arguments { uint n; };

shared uint own[256];

void main() {
  const uint thread = gl_LocalInvocationID.x;
  const uint first = gl_WorkGroupID.x * 4096;
  own[thread] = 0;
  barrier();
  for (uint i = first + thread; i < min(first + 4096, n); i += 256) atomicAdd(own[values[i]], 1u);
  barrier();
  atomicAdd(counts[thread], own[thread]);
}
