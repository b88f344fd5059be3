// Holds its place on a multiprocessor for a while, and uses little else. hold.cu is its twin.
#version 460

layout(local_size_x = 256) in;
layout(binding = 0) coherent buffer Words { uint words[]; };
layout(push_constant) uniform Params { uint rounds; };

void main() {
  const uint own = gl_WorkGroupID.x * 32;
  uint seen = 0;
  // Each atomic waits for the one before.
  for (uint round = 0; gl_LocalInvocationID.x == 0 && round < rounds; ++round) {
    seen = atomicExchange(words[own], seen + 1);
  }
  memoryBarrierBuffer();
  barrier();
  if (gl_LocalInvocationID.x == gl_WorkGroupSize.x - 1) words[own + 1] = words[own];
}
