/* One step of heat flow over a chip, in the style of Rodinia: globals, macros and sizes from the command line. */
// Translated from spread_heat in suite_heat.cu.
// GLSL: these names are reserved, and so end in an underscore: step.
#version 460
#extension GL_EXT_spirv_intrinsics : require

// GLSL: unless a shader asks to keep them, Vulkan may assume that infinities, NaNs and -0 never occur.
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);

layout(local_size_x = 16, local_size_y = 16, local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

const int BLOCK_SIZE = 16;

layout(binding = 0) readonly buffer Power { float power[]; };
layout(binding = 1) readonly buffer Temp_src { float temp_src[]; };
layout(binding = 2) buffer Temp_dst { float temp_dst[]; };
layout(push_constant) uniform Parameters {
  int grid_cols;
  int grid_rows;
  float step_;
};

void main() {
  int x = int(BLOCK_SIZE * gl_WorkGroupID.x + gl_LocalInvocationID.x);
  int y = int(BLOCK_SIZE * gl_WorkGroupID.y + gl_LocalInvocationID.y);
  if (x >= grid_cols || y >= grid_rows) return;
  float here = temp_src[y * grid_cols + x];
  float around = temp_src[(y - 1 < 0               ? 0
                           : y - 1 > grid_rows - 1 ? grid_rows - 1
                                                   : y - 1) *
                              grid_cols +
                          x] +
                 temp_src[(y + 1 < 0               ? 0
                           : y + 1 > grid_rows - 1 ? grid_rows - 1
                                                   : y + 1) *
                              grid_cols +
                          x] +
                 temp_src[y * grid_cols + (x - 1 < 0               ? 0
                                           : x - 1 > grid_cols - 1 ? grid_cols - 1
                                                                   : x - 1)] +
                 temp_src[y * grid_cols + (x + 1 < 0               ? 0
                                           : x + 1 > grid_cols - 1 ? grid_cols - 1
                                                                   : x + 1)];
  temp_dst[y * grid_cols + x] = here + step_ * (power[y * grid_cols + x] + around - 4.0 * here);
}
