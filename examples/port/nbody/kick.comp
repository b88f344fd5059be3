#version 460
#include "step.h"

layout(local_size_x_id = 0) in;
layout(binding = 0) readonly buffer Bodies { vec4 bodies[]; };
layout(binding = 1) readonly buffer Velocities { vec4 velocities[]; };
layout(binding = 2) writeonly buffer NewVelocities { vec4 new_velocities[]; };
layout(push_constant) uniform Parameters { Step step; };

// GLSL has no dynamic shared memory, but an array's length may be specialised.
shared vec4 tile[gl_WorkGroupSize.x];

void main() {
  const int i = int(gl_GlobalInvocationID.x);
  const int threads = int(gl_WorkGroupSize.x);
  const vec4 own = bodies[min(i, step.n - 1)];

  vec3 pull = vec3(0);
  for (int start = 0; start < step.n; start += threads) {
    const int j = start + int(gl_LocalInvocationID.x);
    tile[gl_LocalInvocationID.x] = j < step.n ? bodies[j] : vec4(0);
    barrier();
    for (int k = 0; k < threads; ++k) {
      const vec3 d = tile[k].xyz - own.xyz;
      const float inverse = inversesqrt(dot(d, d) + step.softening);
      pull += tile[k].w * inverse * inverse * inverse * d;
    }
    barrier();
  }
  if (i < step.n) new_velocities[i] = vec4(velocities[i].xyz + step.dt * pull, 0);
}
