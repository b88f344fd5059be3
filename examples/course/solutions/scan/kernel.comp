#version 460

layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Values { uint values[]; };
layout(binding = 1) writeonly buffer Prefix { uint prefix[]; };
layout(push_constant) uniform Arguments { uint n; };

shared uint sums[256];

void main() {
  const uint thread = gl_LocalInvocationID.x;
  uint before = 0;
  for (uint first = 0; first < n; first += 256) {
    const uint i = first + thread;
    sums[thread] = i < n ? values[i] : 0;
    barrier();
    for (uint stride = 1; stride < 256; stride *= 2) {
      const uint earlier = thread >= stride ? sums[thread - stride] : 0;
      barrier();
      sums[thread] += earlier;
      barrier();
    }
    if (i < n) prefix[i] = before + sums[thread];
    before += sums[255];
    barrier();
  }
}
