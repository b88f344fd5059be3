#version 460

layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Cells { float cells[]; };
layout(binding = 1) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Arguments { int n; };

void main() {
  const int i = int(gl_GlobalInvocationID.x);
  if (i >= n) return;
  // To do: the ends should wrap round, not repeat. Mind what % does to a negative number, in each language.
  const int left = max(i - 1, 0);
  const int right = min(i + 1, n - 1);
  result[i] = 0.5f * cells[i] + 0.25f * (cells[left] + cells[right]);
}
