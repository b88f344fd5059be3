// Filters each row of an image with taps that the host puts in constant memory.
// Translated from filterRows in sample_row_filter.cu.
// GLSL: these names are reserved, and so end in an underscore: imageH, imageW.
#version 460
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_spirv_intrinsics : require

// GLSL: unless a shader asks to keep them, Vulkan may assume that infinities, NaNs and -0 never occur.
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);

layout(local_size_x = 32, local_size_y = 4, local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

const int BLOCK_X = 32;
const int BLOCK_Y = 4;
const int RADIUS = 3;

layout(binding = 0) buffer D_target { float d_target[]; };
layout(binding = 1) readonly buffer D_source { float d_source[]; };
layout(binding = 2, scalar) uniform C_taps { float c_taps[7]; };
layout(push_constant) uniform Parameters {
  int imageW_;
  int imageH_;
};

void main() {
  const int x = int(gl_WorkGroupID.x * BLOCK_X + gl_LocalInvocationID.x),
            y = int(gl_WorkGroupID.y * BLOCK_Y + gl_LocalInvocationID.y);
  if (x >= imageW_ || y >= imageH_) return;
  float total = 0.0;
  for (int k = -RADIUS; k <= RADIUS; k++) {
    total += c_taps[k + RADIUS] * d_source[y * imageW_ + min(max(x + k, 0), imageW_ - 1)];
  }
  d_target[y * imageW_ + x] = total;
}
