// C = A * B, through tiles in shared memory.
// Translated from multiplyTiles<16> in sample_tiled_product.cu.
#version 460
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_spirv_intrinsics : require

// GLSL: unless a shader asks to keep them, Vulkan may assume that infinities, NaNs and -0 never occur.
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);

layout(local_size_x = 16, local_size_y = 16, local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

layout(constant_id = 3) const int TILE = 16;

layout(binding = 0) buffer CBuffer { float C[]; };
layout(binding = 1) readonly buffer ABuffer { float A[]; };
layout(binding = 2) readonly buffer BBuffer { float B[]; };
layout(push_constant) uniform Parameters {
  int rows;
  int inner;
  int columns;
};

shared float left[TILE][TILE];
shared float right[TILE][TILE];

void main() {
  const int tx = int(gl_LocalInvocationID.x), ty = int(gl_LocalInvocationID.y);
  const int row = int(gl_WorkGroupID.y * TILE + ty), column = int(gl_WorkGroupID.x * TILE + tx);
  float total = 0.0;
  for (int start = 0; start < inner; start += TILE) {
    left[ty][tx] = row < rows && start + tx < inner ? A[row * inner + start + tx] : 0.0;
    right[ty][tx] = column < columns && start + ty < inner ? B[(start + ty) * columns + column] : 0.0;
    barrier();
    [[unroll]] for (int k = 0; k < TILE; ++k) { total += left[ty][k] * right[k][tx]; }
    barrier();
  }
  if (row < rows && column < columns) C[row * columns + column] = total;
}
