// Each thread writes down where it is: its workgroup, its place in it, its place in the grid and its subgroup.
// Types: u32
#version 460
#extension GL_KHR_shader_subgroup_basic : require
#include "common/types.glsl"
#include "params/lessons.h"

// Differs: CUDA takes the block's size at the launch; a shader declares it.
layout(constant_id = 0) const uint X = 1;
layout(constant_id = 1) const uint Y = 1;
layout(constant_id = 2) const uint Z = 1;
layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;
layout(binding = 0) writeonly buffer Records { Whereabouts records[]; };

void main() {
  // 1. Number the threads of a workgroup, x fastest, and find this one's place in the grid.
  // Differs: GLSL has both built in.
  const uint flat_index = gl_LocalInvocationIndex;
  const uvec3 global = gl_GlobalInvocationID;

  // 2. Ask for the subgroup and the lane.
  // Differs: a warp is 32 threads in a row by definition; Vulkan lets the driver choose, and says what it chose.
  const uint subgroup = gl_SubgroupID;
  const uint lane = gl_SubgroupInvocationID;

  // 3. Write the record.
  records[group_index() * X * Y * Z + flat_index] =
      Whereabouts(gl_WorkGroupID.x, gl_WorkGroupID.y, gl_WorkGroupID.z, gl_LocalInvocationID.x, gl_LocalInvocationID.y,
                  gl_LocalInvocationID.z, global.x, global.y, global.z, subgroup, lane);
}
