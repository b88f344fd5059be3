// The sum of each row of halves. A helper launches it, so the file has no launch of its own for this kernel.
// Translated from sum_rows_f16 in tensor_row_sums.cu.
#version 460
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_spirv_intrinsics : require
#extension GL_KHR_shader_subgroup_shuffle : require

// GLSL: unless a shader asks to keep them, Vulkan may assume that infinities, NaNs and -0 never occur.
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);

layout(local_size_x = 256, local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

const int WARP_SIZE = 32;

layout(binding = 0) readonly buffer X { float16_t x[]; };
layout(binding = 1) buffer Dst { float dst[]; };
layout(push_constant) uniform Parameters {
  int ncols;
};

shared float of_warp[32];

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
  const int row = int(gl_WorkGroupID.x);
  float sum = 0.0;
  for (int col = int(gl_LocalInvocationID.x); col < ncols; col += int(gl_WorkGroupSize.x)) {
    sum += float(x[row * ncols + col]);
  }
  sum = warp_total(sum);
  if (gl_LocalInvocationID.x % WARP_SIZE == 0) of_warp[gl_LocalInvocationID.x / WARP_SIZE] = sum;
  barrier();
  bool live =
      gl_LocalInvocationID.x < WARP_SIZE;  // GLSL: every thread must reach the barriers and warp operations below
  const float joint = warp_total(
      live ? (gl_LocalInvocationID.x < gl_WorkGroupSize.x / WARP_SIZE ? of_warp[gl_LocalInvocationID.x] : 0.0) : 0.0);
  if (live) sum = joint;
  if (!live) return;
  if (gl_LocalInvocationID.x == 0) dst[row] = sum;
}
