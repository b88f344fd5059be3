// Mirrors an image, which it reads through a texture.
// Translated from mirrorKernel in sample_mirror_texture.cu.
#version 460
#extension GL_EXT_spirv_intrinsics : require

// GLSL: unless a shader asks to keep them, Vulkan may assume that infinities, NaNs and -0 never occur.
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);

layout(local_size_x = 8, local_size_y = 8, local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

layout(binding = 0) buffer Mirrored { float mirrored[]; };
layout(binding = 1) uniform sampler2D image;  // GLSL: its sampler must count coordinates as CUDA's texture does
layout(push_constant) uniform Parameters {
  int width;
  int height;
};

void main() {
  const int x = int(gl_GlobalInvocationID.x), y = int(gl_GlobalInvocationID.y);
  if (x < width && y < height) {
    mirrored[y * width + x] = textureLod(image, vec2(width - x - 0.5, y + 0.5), 0.0).x;
  }
}
