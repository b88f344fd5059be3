// Flags the splats whose centres are in view, and writes every splat's depth.
#version 460
#include "scene.glsl"

layout(local_size_x = 128) in;

void main() {
  const uint i = gl_GlobalInvocationID.x;
  if (i >= count) return;
  const vec4 seen = project(i);
  flags.at[i] = uint(min(min(seen.x, SIDE - seen.x), min(min(seen.y, SIDE - seen.y), seen.w - 0.5)) > 0);
  depths.at[i] = seen.w;
}
