#version 460

layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Values { uint values[]; };
layout(binding = 1) buffer Total { uint total; };
layout(push_constant) uniform Arguments { uint n; };

shared uint partial[256];

void main() {
  const uint thread = gl_LocalInvocationID.x;
  const uint i = gl_GlobalInvocationID.x;
  partial[thread] = i < n ? values[i] : 0;
  barrier();
  // To do: add up the whole of `partial` into partial[0], in eight steps. Keep the working threads together.
  if (thread == 0) atomicAdd(total, partial[0]);
}
