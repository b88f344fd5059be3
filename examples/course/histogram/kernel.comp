#version 460

layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Values { uint values[]; };
layout(binding = 1) buffer Counts { uint counts[]; };
layout(push_constant) uniform Arguments { uint n; };

shared uint own[256];

void main() {
  const uint thread = gl_LocalInvocationID.x;
  const uint first = gl_WorkGroupID.x * 4096;
  // To do: clear `own`, count this block's 4096 values into it, and add it to `counts`. Where must the barriers go?
  own[thread] = 0;
  atomicAdd(counts[thread], own[thread]);
}
