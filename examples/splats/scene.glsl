// What the shaders share, as scene.hpp has it.
#extension GL_EXT_buffer_reference : require

const float SIDE = 512;  // of the picture, in pixels

struct Splat {
  float x, y, z;
  float radius;
  uint colour;  // red, green, blue and opacity, from the low byte
};

layout(buffer_reference, std430, buffer_reference_align = 4) readonly buffer Splats { Splat at[]; };
layout(buffer_reference, std430, buffer_reference_align = 4) readonly buffer Camera { float cosine, sine, distance; };
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Floats { float at[]; };
layout(push_constant) uniform Scene {
  Splats splats;
  Camera camera;
  Words flags;
  Floats depths;
  Words order;
  uint count;
};

// The centre and the radius in pixels, and then the depth.
vec4 project(uint i) {
  const Splat splat = splats.at[i];
  const float depth = camera.distance + camera.sine * splat.x + camera.cosine * splat.z;
  const float scale = SIDE / max(depth, 0.25);
  const vec2 across = vec2(camera.cosine * splat.x - camera.sine * splat.z, splat.y);
  return vec4(SIDE / 2 + scale * across, scale * splat.radius, depth);
}
