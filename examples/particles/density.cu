// SPH density with the poly6 kernel, a thread to a particle. density.comp is its twin.
#include "density.hpp"

__global__ void density(const float* points, const uint64_t* offsets, const uint32_t* indices, float* densities,
                        DensityParams params) {
  const uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= params.count) return;
  float sum = 1;  // the particle's own weight
  for (uint32_t k = uint32_t(offsets[i]); k < uint32_t(offsets[i + 1]); ++k) {
    float weight = 1;
    for (uint32_t axis = 0; axis < 3; ++axis) {
      const float apart = (points[3 * indices[k] + axis] - points[3 * i + axis]) / params.radius;
      weight -= apart * apart;
    }
    sum += weight * weight * weight;
  }
  densities[i] = params.scale * sum;
}

void launch_density(const float* points, const uint64_t* offsets, const uint32_t* indices, float* densities,
                    DensityParams params, cudaStream_t stream) {
  density<<<(params.count + 127) / 128, 128, 0, stream>>>(points, offsets, indices, densities, params);
}
