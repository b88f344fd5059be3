// The indices of gather and scatter, which are INDEX_WORDS (specialisation constant 0) words wide.
#ifndef TWINBENCH_COMMON_INDICES_GLSL
#define TWINBENCH_COMMON_INDICES_GLSL

#include "common/pointers.glsl"
#include "params/indexed.h"

layout(constant_id = 0) const uint INDEX_WORDS = 1;

layout(buffer_reference, std430, buffer_reference_align = 8) restrict readonly buffer ConstPairs { uvec2 at[]; };
layout(buffer_reference, std430, buffer_reference_align = 16) restrict readonly buffer ConstQuads { uvec4 at[]; };

uint64_t join(uint low, uint high) { return low | uint64_t(high) << 32; }

uint64_t load_index(Pointer indices, uint64_t i) {
  const Pointer address = advance_words(indices, i * INDEX_WORDS);
  if (INDEX_WORDS == 1) return load_word(address, 0);
  const uvec2 words = ConstPairs(address).at[0];
  return join(words.x, words.y);
}

// The four indices from `i` on, which is a multiple of four.
u64vec4 load_indices(Pointer indices, uint64_t i) {
  const Pointer address = advance_words(indices, i * INDEX_WORDS);
  const uvec4 a = ConstQuads(address).at[0];
  if (INDEX_WORDS == 1) return u64vec4(a);
  const uvec4 b = ConstQuads(address).at[1];
  return u64vec4(join(a.x, a.y), join(a.z, a.w), join(b.x, b.y), join(b.z, b.w));
}

#endif
