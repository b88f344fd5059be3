// Each thread writes down where it is: its workgroup, its place in it, its place in the grid and its subgroup.
// Instances: <u32, 40, 1, 1>
// Instances: <u32, 8, 8, 1>
// Instances: <u32, 8, 4, 2>
#include "common/types.cuh"
#include "params/lessons.h"

namespace kernels::lessons {

// Differs: CUDA takes the block's size at the launch; a shader declares it.
template <class T, uint X, uint Y, uint Z>
__global__ void whereami(Whereabouts* records) {
  // 1. Number the threads of a workgroup, x fastest, and find this one's place in the grid.
  // Differs: GLSL has both built in.
  const uint flat_index = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const uint3 global{blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                     blockIdx.z * blockDim.z + threadIdx.z};

  // 2. Ask for the subgroup and the lane.
  // Differs: a warp is 32 threads in a row by definition; Vulkan lets the driver choose, and says what it chose.
  const uint subgroup = flat_index / warpSize;
  uint lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));

  // 3. Write the record.
  records[group_index() * X * Y * Z + flat_index] = {blockIdx.x,  blockIdx.y,  blockIdx.z, threadIdx.x,
                                                     threadIdx.y, threadIdx.z, global.x,   global.y,
                                                     global.z,    subgroup,    lane};
}

}  // namespace kernels::lessons
