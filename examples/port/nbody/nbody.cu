// One step of gravity between all pairs. A body is its position, with its mass in w.
#include "step.h"

namespace nbody {

__global__ void kick(const float4* bodies, const float4* velocities, float4* new_velocities, Step step) {
  extern __shared__ float4 tile[];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 own = bodies[min(i, step.n - 1)];

  float3 pull = {0, 0, 0};
  for (int start = 0; start < step.n; start += blockDim.x) {
    const int j = start + threadIdx.x;
    tile[threadIdx.x] = j < step.n ? bodies[j] : float4{0, 0, 0, 0};
    __syncthreads();
    for (int k = 0; k < blockDim.x; ++k) {
      const float3 d = {tile[k].x - own.x, tile[k].y - own.y, tile[k].z - own.z};
      const float inverse = rsqrtf(d.x * d.x + d.y * d.y + d.z * d.z + step.softening);
      const float strength = tile[k].w * inverse * inverse * inverse;
      pull = {pull.x + strength * d.x, pull.y + strength * d.y, pull.z + strength * d.z};
    }
    __syncthreads();
  }
  if (i >= step.n) return;
  const float4 v = velocities[i];
  new_velocities[i] = {v.x + step.dt * pull.x, v.y + step.dt * pull.y, v.z + step.dt * pull.z, 0};
}

__global__ void drift(float4* bodies, const float4* velocities, Step step) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= step.n) return;
  bodies[i].x += step.dt * velocities[i].x;
  bodies[i].y += step.dt * velocities[i].y;
  bodies[i].z += step.dt * velocities[i].z;
}

}  // namespace nbody
