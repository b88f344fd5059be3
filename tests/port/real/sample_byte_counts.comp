// A histogram of bytes, with a fixed grid that strides over the data.
// Translated from countBytes in sample_byte_counts.cu.
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require

layout(local_size_x = 192, local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

const uint BIN_COUNT = 256;

layout(binding = 0) buffer D_counts { uint d_counts[]; };
layout(binding = 1) readonly buffer D_data { uint8_t d_data[]; };
layout(push_constant) uniform Parameters {
  uint byteCount;
};

shared uint s_counts[BIN_COUNT];

void main() {
  for (uint bin = gl_LocalInvocationID.x; bin < BIN_COUNT; bin += gl_WorkGroupSize.x) s_counts[bin] = 0;
  barrier();
  for (uint i = gl_GlobalInvocationID.x; i < byteCount; i += gl_WorkGroupSize.x * gl_NumWorkGroups.x) {
    atomicAdd(s_counts[int(d_data[i])], 1);
  }
  barrier();
  for (uint bin = gl_LocalInvocationID.x; bin < BIN_COUNT; bin += gl_WorkGroupSize.x) {
    atomicAdd(d_counts[bin], s_counts[bin]);
  }
}
