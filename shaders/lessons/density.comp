// SPH density: a thread to a particle, which adds up the poly6 weight (1 - r²/h²)³ of itself and of each neighbour.
// Types: f32
#version 460
#include "common/types.glsl"
#include "params/density.h"

layout(local_size_x = DENSITY_THREADS) in;
layout(binding = 0) restrict readonly buffer Points { T points[]; };
layout(binding = 1) restrict readonly buffer Offsets { uint64_t offsets[]; };
layout(binding = 2) restrict readonly buffer Indices { uint indices[]; };
layout(binding = 3) restrict writeonly buffer Densities { T densities[]; };
layout(push_constant) uniform Arguments { DensityParams p; };

void main() {
  const uint particle = group_index() * DENSITY_THREADS + gl_LocalInvocationID.x;
  if (particle >= p.count) return;

  // 1. Walk the particle's list of neighbours.
  T density = 1;
  for (uint k = uint(offsets[particle]); k < uint(offsets[particle + 1]); ++k) {
    T squared = 0;
    for (uint axis = 0; axis < 3; ++axis) {
      const T apart = points[3 * indices[k] + axis] - points[3 * particle + axis];
      squared += apart * apart;
    }
    const T weight = 1 - squared * p.inverse_squared_radius;
    density += weight * weight * weight;
  }

  // 2. Write the sum.
  densities[particle] = density;
}
