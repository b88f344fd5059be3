// An activation in bfloat16, computed in float.
// Translated from swish_kernel in llm_swish.cu.
// GLSL: these names are reserved, and so end in an underscore: out.
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_spirv_intrinsics : require

// GLSL: unless a shader asks to keep them, Vulkan may assume that infinities, NaNs and -0 never occur.
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);

layout(local_size_x = 128, local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

layout(binding = 0) buffer Out_ { uint16_t out_[]; };
layout(binding = 1) readonly buffer Inp { uint16_t inp[]; };
layout(push_constant) uniform Parameters {
  int N;
};

// GLSL: a bfloat16 is held as its bits, which are the upper half of a float's.
float from_bfloat(uint16_t x) { return uintBitsToFloat(uint(x) << 16); }

// GLSL: a bfloat16 is held as its bits. This rounds to the nearest, and a tie to even.
uint16_t to_bfloat(float x) {
  const uint bits = floatBitsToUint(x);
  return uint16_t(isnan(x) ? 0x7fffu : (bits + 0x7fffu + ((bits >> 16) & 1u)) >> 16);
}

void main() {
  int i = int(gl_GlobalInvocationID.x);
  if (i < N) {
    float x = from_bfloat(inp[i]);
    out_[i] = to_bfloat(x / (1.0 + exp(-x)));
  }
}
