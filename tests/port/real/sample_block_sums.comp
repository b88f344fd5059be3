// One sum for each block, in dynamic shared memory. The only instance is an explicit one, of the launcher.
// Translated from sumBlocks<int> in sample_block_sums.cu.
// GLSL: these names are reserved, and so end in an underscore: half.
#version 460

layout(local_size_x = 128, local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

layout(constant_id = 3) const uint SHARED_BYTES = 512u;  // GLSL: the launch's third argument

layout(binding = 0) readonly buffer G_input { int g_input[]; };
layout(binding = 1) buffer G_sums { int g_sums[]; };
layout(push_constant) uniform Parameters {
  uint n;
};

shared int storage[(SHARED_BYTES + 3) / 4];

void main() {
  const uint own = gl_LocalInvocationIndex, i = gl_WorkGroupID.x * gl_WorkGroupSize.x + own;
  storage[own] = i < n ? g_input[i] : 0;
  for (uint half_ = gl_WorkGroupSize.x / 2; half_ > 0; half_ >>= 1) {
    barrier();
    if (own < half_) storage[own] += storage[own + half_];
  }
  if (own == 0) g_sums[gl_WorkGroupID.x] = storage[0];
}
