// Hides the later positions from each row. The rows lie along x, and the columns along y.
// Translated from mask_later_f32 in tensor_causal_mask.cu.
#version 460
#extension GL_EXT_spirv_intrinsics : require

// GLSL: unless a shader asks to keep them, Vulkan may assume that infinities, NaNs and -0 never occur.
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);

layout(local_size_x = 1, local_size_y = 32, local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

const float INFINITY = (1.0 / 0.0);

layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Dst { float dst[]; };
layout(push_constant) uniform Parameters {
  int ncols;
  int nrows;
  int n_past;
};

void main() {
  const int col = int(gl_GlobalInvocationID.y);
  const int row = int(gl_GlobalInvocationID.x);
  if (col >= ncols || row >= nrows) return;
  const int i = row * ncols + col;
  dst[i] = col > n_past + row ? -INFINITY : x[i];
}
