// A softmax with a block for each row, and a float of dynamic shared memory for each thread.
// Translated from softmax_kernel in llm_softmax.cu.
// GLSL: these names are reserved, and so end in an underscore: half, out, shared.
#version 460
#extension GL_EXT_spirv_intrinsics : require

// GLSL: unless a shader asks to keep them, Vulkan may assume that infinities, NaNs and -0 never occur.
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);

layout(local_size_x = 64, local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

layout(constant_id = 3) const uint SHARED_BYTES = 256u;  // GLSL: the launch's third argument
const float FLT_MAX = 3.4028235e+38;

layout(binding = 0) buffer Out_ { float out_[]; };
layout(binding = 1) readonly buffer Inp { float inp[]; };
layout(push_constant) uniform Parameters {
  int N;
  int C;
};

shared float shared_[(SHARED_BYTES + 3) / 4];

// GLSL: max() of a NaN is undefined. SPIR-V's NMax gives the other operand, as CUDA does.
spirv_instruction(set = "GLSL.std.450", id = 80) float fmax(float a, float b);

float lambda(float a, float b) { return fmax(a, b); }

float over_block(float value) {
  shared_[gl_LocalInvocationID.x] = value;
  for (int half_ = int(gl_WorkGroupSize.x / 2); half_ > 0; half_ /= 2) {
    barrier();
    if (gl_LocalInvocationID.x < half_) {
      shared_[gl_LocalInvocationID.x] =
          lambda(shared_[gl_LocalInvocationID.x], shared_[gl_LocalInvocationID.x + half_]);
    }
  }
  barrier();
  value = shared_[0];
  barrier();
  return value;
}

float lambda_2(float a, float b) { return a + b; }

float over_block_2(float value) {
  shared_[gl_LocalInvocationID.x] = value;
  for (int half_ = int(gl_WorkGroupSize.x / 2); half_ > 0; half_ /= 2) {
    barrier();
    if (gl_LocalInvocationID.x < half_) {
      shared_[gl_LocalInvocationID.x] =
          lambda_2(shared_[gl_LocalInvocationID.x], shared_[gl_LocalInvocationID.x + half_]);
    }
  }
  barrier();
  value = shared_[0];
  barrier();
  return value;
}

void main() {
  uint x = gl_WorkGroupID.x * C;  // GLSL: an index into inp
  float top = -FLT_MAX, sum = 0.0;
  for (int c = int(gl_LocalInvocationID.x); c < C; c += int(gl_WorkGroupSize.x)) top = fmax(top, inp[x + c]);
  top = over_block(top);
  for (int c = int(gl_LocalInvocationID.x); c < C; c += int(gl_WorkGroupSize.x)) sum += exp(inp[x + c] - top);
  sum = over_block_2(sum);
  for (int c = int(gl_LocalInvocationID.x); c < C; c += int(gl_WorkGroupSize.x)) {
    out_[gl_WorkGroupID.x * C + c] = exp(inp[x + c] - top) / sum;
  }
}
