// Divides each row by its root mean square, with a warp for each row.
// Translated from rms_rows_f32<32> in tensor_rms_norm.cu.
#version 460
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_spirv_intrinsics : require
#extension GL_KHR_shader_subgroup_shuffle : require

// GLSL: unless a shader asks to keep them, Vulkan may assume that infinities, NaNs and -0 never occur.
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);

layout(local_size_x = 32, local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

layout(constant_id = 3) const int block_size = 32;
const int WARP_SIZE = 32;

layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Dst { float dst[]; };
layout(push_constant) uniform Parameters {
  int ncols;
  float eps;
};

// GLSL: a subgroup may be narrower than a warp's 32 lanes. The lanes then meet in shared memory.
shared uint lanes[(gl_WorkGroupSize.x * gl_WorkGroupSize.y * gl_WorkGroupSize.z + 31) / 32 * 32];
uint shuffle(uint value, uint lane) {
  if (gl_SubgroupSize == 32) return subgroupShuffle(value, lane);
  if (gl_SubgroupSize > 32) return subgroupShuffle(value, (gl_SubgroupInvocationID & ~31u) | lane);
  barrier();
  lanes[gl_LocalInvocationIndex] = value;
  barrier();
  return lanes[(gl_LocalInvocationIndex & ~31u) | lane];
}

// GLSL: a shuffle from beyond the group of `width` lanes is undefined. CUDA's gives the lane its own value.
float shuffle_xor(float value, int bits, int width) {
  const uint other = (gl_LocalInvocationIndex % 32) ^ (bits & 31);
  return uintBitsToFloat(shuffle(
      floatBitsToUint(value),
      width == 32 || other <= ((gl_LocalInvocationIndex % 32) | (width - 1)) ? other : gl_LocalInvocationIndex % 32));
}

float warp_total(float x) {
  [[unroll]] for (int mask = WARP_SIZE / 2; mask > 0; mask >>= 1) { x += shuffle_xor(x, mask, WARP_SIZE); }
  return x;
}

void main() {
  uint x_at = 0;  // GLSL: an index into x
  uint dst_at = 0;  // GLSL: an index into dst
  const int row = int(gl_WorkGroupID.x);
  x_at += row * ncols;
  dst_at += row * ncols;
  float squares = 0.0;
  for (int col = int(gl_LocalInvocationID.x); col < ncols; col += block_size) {
    squares += x[x_at + col] * x[x_at + col];
  }
  const float scale = inversesqrt(warp_total(squares) / ncols + eps);
  for (int col = int(gl_LocalInvocationID.x); col < ncols; col += block_size) {
    dst[dst_at + col] = scale * x[x_at + col];
  }
}
