// Copies both matrices, or one, so that each row is whole 16-byte vectors, which end in zeros. An element has HALVES
// 16-bit halves. With WIDENS, each f16 becomes an f32. Removes: narrow loads from the kernels that multiply. Remains: a
// launch, and a copy of the matrices.
// Types: u32
#version 460
#extension GL_EXT_shader_8bit_storage : require
#include "common/pointers.glsl"
#include "params/matmul.h"

layout(constant_id = 0) const uint HALVES = 1;
layout(constant_id = 1) const uint WIDENS = 0;
layout(local_size_x = MATMUL_THREADS) in;
layout(push_constant) uniform Arguments {
  Pointer left, padded_left, right, padded_right;
  PadParams of_left, of_right;
};
layout(buffer_reference, std430, buffer_reference_align = 2) restrict readonly buffer Bytes { uint8_t at[]; };

// Differs: a shader may not have 16-bit loads, so it reads two bytes.
uint half_at(Pointer source, uint64_t index) {
  return uint(Bytes(source + 2 * index).at[0]) | uint(Bytes(source + 2 * index).at[1]) << 8;
}

// In whole numbers, since a device may flush subnormal halves when it converts them.
uint widened(uint bits) {
  const uint magnitude = bits % 0x8000;
  const uint normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 0x70000000 : 0x38000000);
  return bits / 0x8000 << 31 | (magnitude < 0x400 ? floatBitsToUint(float(magnitude) / 16777216.0f) : normal);
}

void pad_vector(Pointer source, Pointer target, PadParams p, uint64_t first) {
  const uint64_t row = first / p.pitch;
  const uint64_t row_start = row * p.columns;

  Vector words;
  [[unroll]] for (uint e = 0; e < 4; ++e) {
    const uint word = uint(first - row * p.pitch) + e;
    const uint column = WIDENS != 0 ? word : word * 2 / HALVES;
    words[e] = 0;
    if (HALVES != 1 && column < p.columns) words[e] = load(advance(source, row_start * (HALVES / 2)), word);
    if (HALVES == 1 && column < p.columns) words[e] = half_at(source, row_start + column);
    if (HALVES == 1 && WIDENS == 0 && column + 1 < p.columns) words[e] |= half_at(source, row_start + column + 1) << 16;
    if (WIDENS != 0) words[e] = widened(words[e]);
  }
  store_vector(advance(target, first), 0, words);
}

void main() {
  // 1. A thread fills one vector from its row, as far as that goes.
  const uint64_t first = (uint64_t(group_index()) * MATMUL_THREADS + gl_LocalInvocationID.x) * 4;
  if (first < of_left.words) {
    pad_vector(left, padded_left, of_left, first);
  } else if (first - of_left.words < of_right.words) {
    pad_vector(right, padded_right, of_right, first - of_left.words);
  }
}
