#version 460
// The template's type is a macro here, and its tile a specialisation constant.

layout(constant_id = 0) const int TILE = 8;
layout(local_size_x_id = 1, local_size_y_id = 2) in;
layout(binding = 0) readonly buffer A { T a[]; };
layout(binding = 1) readonly buffer B { T b[]; };
layout(binding = 2) writeonly buffer C { T c[]; };
layout(push_constant) uniform Parameters { int m, n, k; };

shared T tile_a[TILE][TILE];
shared T tile_b[TILE][TILE];

void main() {
  const int x = int(gl_LocalInvocationID.x);
  const int y = int(gl_LocalInvocationID.y);
  const int row = int(gl_WorkGroupID.y) * TILE + y;
  const int column = int(gl_WorkGroupID.x) * TILE + x;

  T sum = 0;
  for (int start = 0; start < k; start += TILE) {
    tile_a[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
    tile_b[y][x] = start + y < k && column < n ? b[(start + y) * n + column] : 0;
    barrier();
    for (int i = 0; i < TILE; ++i) sum += tile_a[y][i] * tile_b[i][x];
    barrier();
  }
  if (row < m && column < n) c[row * n + column] = sum;
}
