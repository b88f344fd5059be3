#version 460

layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Cells { float cells[]; };
layout(binding = 1) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Arguments { int n; };

void main() {
  const int i = int(gl_GlobalInvocationID.x);
  if (i >= n) return;
  const int left = (i + n - 1) % n;
  const int right = (i + 1) % n;
  result[i] = 0.5f * cells[i] + 0.25f * (cells[left] + cells[right]);
}
