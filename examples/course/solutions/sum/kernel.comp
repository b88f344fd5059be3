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
  for (uint stride = 128; stride > 0; stride /= 2) {
    if (thread < stride) partial[thread] += partial[thread + stride];
    barrier();
  }
  if (thread == 0) atomicAdd(total, partial[0]);
}
