// Takes each row's mean from it, with a warp for each row. The file has a slower version too.
// Translated from centre_kernel2 in llm_centre.cu.
// GLSL: these names are reserved, and so end in an underscore: out.
#version 460
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_spirv_intrinsics : require
#extension GL_KHR_shader_subgroup_shuffle : require

// GLSL: unless a shader asks to keep them, Vulkan may assume that infinities, NaNs and -0 never occur.
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);

layout(local_size_x = 128, local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

layout(binding = 0) restrict buffer Out_ { float out_[]; };
layout(binding = 1) restrict buffer Mean { float mean[]; };
layout(binding = 2) restrict readonly buffer Inp { float inp[]; };
layout(binding = 3) restrict readonly buffer Weight { float weight[]; };
layout(push_constant) uniform Parameters {
  int N;
  int C;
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

float reduce(float value) {
  [[unroll]] for (uint distance = 16; distance > 0; distance /= 2) {
    value = value + uintBitsToFloat(shuffle(floatBitsToUint(value), (gl_LocalInvocationIndex % 32) ^ distance));
  }
  return value;
}

void main() {
  int row = int(gl_WorkGroupID.x * ((gl_WorkGroupSize.x * gl_WorkGroupSize.y * gl_WorkGroupSize.z + 32u - 1) / 32u) +
                gl_LocalInvocationIndex / 32u);
  bool live = row < N;  // GLSL: every thread must reach the barriers and warp operations below
  uint x = row * C;  // GLSL: an index into inp
  float sum = 0.0;
  if (live) {
    for (int c = int(gl_LocalInvocationIndex % 32u); c < C; c += 32) sum += inp[x + c];
  }
  float m = reduce(sum) / C;
  if (!live) return;
  if (gl_LocalInvocationIndex % 32u == 0) mean[row] = m;
  for (int c = int(gl_LocalInvocationIndex % 32u); c < C; c += 32) {
    out_[row * C + c] = (inp[x + c] - m) * weight[c];
  }
}
