#version 460

layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer A { uint a[]; };
layout(binding = 1) readonly buffer B { uint b[]; };
layout(binding = 2) writeonly buffer Sum { uint sum[]; };
layout(push_constant) uniform Arguments { uint n; };

void main() {
  // To do: there are more elements than threads. Cover them all, and keep neighbouring threads on neighbouring words.
  const uint i = gl_GlobalInvocationID.x;
  if (i < n) sum[i] = a[i] + b[i];
}
