// A step of gradient descent with momentum, in place. The copy of the parameters is optional.
// Translated from momentum_kernel in llm_momentum.cu.
#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_spirv_intrinsics : require

// GLSL: unless a shader asks to keep them, Vulkan may assume that infinities, NaNs and -0 never occur.
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);

layout(local_size_x = 512, local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

layout(buffer_reference, scalar, buffer_reference_align = 4) buffer FloatAt { float value; };
// GLSL: 32 bits index all of a binding. Beyond 4 GiB, translate with --addresses.
layout(binding = 0) buffer Params { float params[]; };
layout(binding = 1) buffer Velocity { float velocity[]; };
layout(binding = 2) readonly buffer Grads { float grads[]; };
layout(push_constant) uniform Parameters {
  uint64_t master;  // GLSL: an address, since a binding cannot do all that this pointer does
  int64_t num_parameters;
  float learning_rate;
  float beta;
};

void main() {
  int64_t i = int64_t(gl_WorkGroupID.x) * int64_t(gl_WorkGroupSize.x) + int64_t(gl_LocalInvocationID.x);
  if (i >= num_parameters) return;
  float v = beta * velocity[uint(i)] + grads[uint(i)];
  velocity[uint(i)] = v;
  params[uint(i)] -= learning_rate * v;
  if (master != 0) FloatAt(master + uint64_t(i) * 4ul).value = params[uint(i)];
}
