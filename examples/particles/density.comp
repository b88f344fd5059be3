// SPH density with the poly6 kernel, a thread to a particle. density.cu is its twin.
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require

layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Points { float points[]; };
layout(binding = 1) readonly buffer Offsets { uint64_t offsets[]; };
layout(binding = 2) readonly buffer Indices { uint indices[]; };
layout(binding = 3) writeonly buffer Densities { float densities[]; };
layout(push_constant) uniform Params { uint count; float radius; float scale; };

void main() {
  const uint i = gl_GlobalInvocationID.x;
  if (i >= count) return;
  float sum = 1;  // the particle's own weight
  for (uint k = uint(offsets[i]); k < uint(offsets[i + 1]); ++k) {
    float weight = 1;
    for (uint axis = 0; axis < 3; ++axis) {
      const float apart = (points[3 * indices[k] + axis] - points[3 * i + axis]) / radius;
      weight -= apart * apart;
    }
    sum += weight * weight * weight;
  }
  densities[i] = scale * sum;
}
