// A splat fades to nothing at its radius. The colour is multiplied by its opacity already.
#version 460

layout(location = 0) flat in vec3 disc;
layout(location = 1) flat in vec4 colour;
layout(location = 0) out vec4 pixel;

void main() {
  const vec2 offset = (gl_FragCoord.xy - disc.xy) / disc.z;
  const float falloff = max(1 - dot(offset, offset), 0);
  pixel = vec4(colour.rgb, 1) * (colour.a * falloff * falloff);
}
