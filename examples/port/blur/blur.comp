#version 460
// As an engine would have it: the settings in a uniform block, and the bindings where the engine wants them.

layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) uniform Settings {
  int width, height;
  float centre, neighbour;
};
layout(binding = 4) readonly buffer Source { float source[]; };
layout(binding = 2) writeonly buffer Target { float target[]; };

float at(int u, int v) { return source[clamp(v, 0, height - 1) * width + clamp(u, 0, width - 1)]; }

void main() {
  const int x = int(gl_GlobalInvocationID.x);
  const int y = int(gl_GlobalInvocationID.y);
  if (x >= width || y >= height) return;
  target[y * width + x] = centre * at(x, y) + neighbour * (at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1));
}
