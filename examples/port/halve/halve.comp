#version 460

layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) uniform sampler2D picture;
layout(binding = 1, rgba32f) uniform writeonly image2D small;
layout(push_constant) uniform Parameters { vec4 tint; };

void main() {
  const ivec2 at = ivec2(gl_GlobalInvocationID.xy);
  if (any(greaterThanEqual(at, imageSize(small)))) return;
  imageStore(small, at, textureLod(picture, (2 * at + 1.0) / textureSize(picture, 0), 0) * tint);
}
