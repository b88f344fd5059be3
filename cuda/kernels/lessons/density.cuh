// SPH density: a thread to a particle, which adds up the poly6 weight (1 - r²/h²)³ of itself and of each neighbour.
// Instances: <f32>
#include "common/types.cuh"
#include "params/density.h"

namespace kernels::lessons {

template <class T>
__global__ void density(const T* __restrict__ points, const uint64_t* __restrict__ offsets,
                        const uint* __restrict__ indices, T* __restrict__ densities, DensityParams p) {
  const uint particle = group_index() * DENSITY_THREADS + threadIdx.x;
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

}  // namespace kernels::lessons
