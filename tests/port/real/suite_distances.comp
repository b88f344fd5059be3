/* The distance of each record from one place. The records are structs, and the grid is folded into two axes. */
// Translated from measure in suite_distances.cu.
#version 460
#extension GL_EXT_spirv_intrinsics : require

// GLSL: unless a shader asks to keep them, Vulkan may assume that infinities, NaNs and -0 never occur.
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);

layout(local_size_x = 256, local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

struct place {
  float north;
  float east;
};

layout(binding = 0) readonly buffer D_places { place d_places[]; };
layout(binding = 1) buffer D_distances { float d_distances[]; };
layout(push_constant) uniform Parameters {
  int numRecords;
  float north;
  float east;
};

void main() {
  int id =
      int(gl_WorkGroupSize.x * (gl_NumWorkGroups.x * gl_WorkGroupID.y + gl_WorkGroupID.x) + gl_LocalInvocationID.x);
  uint place = id;  // GLSL: an index into d_places
  if (id < numRecords) {
    float up = north - d_places[place].north, across = east - d_places[place].east;
    d_distances[id] = sqrt(up * up + across * across);
  }
}
