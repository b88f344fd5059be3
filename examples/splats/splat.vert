// An instance is the square around one splat, as a strip of two triangles.
#version 460
#include "scene.glsl"

layout(location = 0) flat out vec3 disc;
layout(location = 1) flat out vec4 colour;

void main() {
  const uint i = order.at[gl_InstanceIndex];
  disc = project(i).xyz;
  colour = unpackUnorm4x8(splats.at[i].colour);
  const vec2 corner = vec2(gl_VertexIndex % 2, gl_VertexIndex / 2) * 2 - 1;
  gl_Position = vec4((disc.xy + corner * disc.z) / SIDE * 2 - 1, 0, 1);
}
