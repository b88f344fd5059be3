// Neighbouring threads read FIELDS fields of neighbouring items. The strides alone decide the layout: a plain array, an
// array of structs (fields next to each other) or a struct of arrays (items next to each other).
// Types: u32
#version 460
#include "common/types.glsl"
#include "params/lessons.h"

layout(constant_id = 0) const uint FIELDS = 1;
layout(local_size_x = LESSON_THREADS) in;
layout(binding = 0) restrict readonly buffer Words { T words[]; };
layout(binding = 1) restrict writeonly buffer Sums { T sums[]; };
layout(push_constant) uniform Arguments { StridedParams p; };

void main() {
  const uint ITEMS = STRIDED_WORDS / FIELDS;
  const uint first = group_index() * ITEMS * LESSON_THREADS + gl_LocalInvocationID.x;

  // 1. Each load is one request of the whole subgroup.
  T sum = 0;
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    const uint item = first + i * LESSON_THREADS;
    [[unroll]] for (uint f = 0; f < FIELDS; ++f) sum += words[p.offset + item * p.stride + f * p.field_stride];
  }

  // 2. Write a sum that the host can check.
  sums[group_index() * LESSON_THREADS + gl_LocalInvocationID.x] = sum;
}
