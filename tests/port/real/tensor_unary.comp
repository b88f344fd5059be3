// One kernel for any function of one number, which is its template argument.
// Translated from unary_kernel<&op_leaky(float), __half> in tensor_unary.cu.
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_spirv_intrinsics : require

// GLSL: unless a shader asks to keep them, Vulkan may assume that infinities, NaNs and -0 never occur.
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);

layout(local_size_x = 256, local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

layout(binding = 0) readonly buffer X { float16_t x[]; };
layout(binding = 1) buffer Dst { float16_t dst[]; };
layout(push_constant) uniform Parameters {
  int k;
};

// GLSL: a conversion to half may round either way. Adding 2^13 times the number rounds it to the nearest, as in CUDA.
float16_t to_half(float x) {
  const float big = uintBitsToFloat(clamp(floatBitsToUint(x) & 0x7f800000u, 0x38800000u, 0x47800000u) + 0x06800000u);
  precise float rounded = abs(x) + big - big;
  if (rounded >= 65536.0) rounded = 1.0 / 0.0;
  return float16_t(uintBitsToFloat(floatBitsToUint(rounded) | (floatBitsToUint(x) & 0x80000000u)));
}

float op_leaky(float x) { return x > 0.0 ? x : 0.25 * x; }

void main() {
  const int i = int(gl_GlobalInvocationID.x);
  if (i >= k) return;
  dst[i] = to_half(op_leaky(float(x[i]) - 0.5));
}
