// Blocks of eight bytes with one scale: the first and the last of each, as floats.
// Translated from dequantize_q8 in tensor_dequantize.cu.
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_spirv_intrinsics : require

// GLSL: unless a shader asks to keep them, Vulkan may assume that infinities, NaNs and -0 never occur.
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);

layout(local_size_x = 256, local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

const int QK = 8;

struct block_q8 {
  float16_t d;
  int8_t qs[QK];
};

// GLSL: 32 bits index all of a binding. Beyond 4 GiB, translate with --addresses.
layout(binding = 0) restrict readonly buffer X { block_q8 x[]; };
layout(binding = 1) restrict buffer Y { vec2 y[]; };
layout(push_constant) uniform Parameters {
  int64_t nblocks;
};

void main() {
  const int64_t ib = int64_t(gl_WorkGroupSize.x) * int64_t(gl_WorkGroupID.x) + int64_t(gl_LocalInvocationID.x);
  if (ib >= nblocks) return;
  const float d = float(x[uint(ib)].d);
  y[uint(ib)] = vec2(d * int(x[uint(ib)].qs[0]), d * int(x[uint(ib)].qs[QK - 1]));
}
