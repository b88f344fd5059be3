#version 460
#include "step.h"

layout(local_size_x_id = 0) in;
layout(binding = 0) buffer Bodies { vec4 bodies[]; };
layout(binding = 1) readonly buffer Velocities { vec4 velocities[]; };
layout(push_constant) uniform Parameters { Step step; };

void main() {
  const int i = int(gl_GlobalInvocationID.x);
  if (i < step.n) bodies[i].xyz += step.dt * velocities[i].xyz;
}
