// Adds each token's embedding to that of its position.
// Translated from embed_kernel in llm_embed.cu.
// GLSL: these names are reserved, and so end in an underscore: out.
#version 460
#extension GL_EXT_spirv_intrinsics : require

// GLSL: unless a shader asks to keep them, Vulkan may assume that infinities, NaNs and -0 never occur.
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);

layout(local_size_x = 256, local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

layout(binding = 0) buffer Out_ { float out_[]; };
layout(binding = 1) readonly buffer Tokens { int tokens[]; };
layout(binding = 2) readonly buffer Words { float words[]; };
layout(binding = 3) readonly buffer Places { float places[]; };
layout(push_constant) uniform Parameters {
  int B;
  int T;
  int C;
};

// GLSL: % is undefined for a negative operand.
int remainder(int a, int b) { return a - a / b * b; }

void main() {
  int idx = int(gl_GlobalInvocationID.x);
  if (idx >= B * T * C) return;
  int bt = idx / C, c = remainder(idx, C);
  out_[idx] = words[tokens[bt] * C + c] + places[remainder(bt, T) * C + c];
}
