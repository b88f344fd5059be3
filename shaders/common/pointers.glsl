// Device addresses used as CUDA uses pointers.
// Differs: indexing a buffer reference wraps silently at 4 GiB, so these helpers add to the 64-bit address instead.
#ifndef TWINBENCH_COMMON_POINTERS_GLSL
#define TWINBENCH_COMMON_POINTERS_GLSL

#include "common/types.glsl"

#define Pointer uint64_t

layout(buffer_reference, std430, buffer_reference_align = SIZEOF_T) buffer Elements { T at[]; };
layout(buffer_reference, std430, buffer_reference_align = 16) buffer Vectors { Vector at[]; };
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(buffer_reference, std430, buffer_reference_align = 8) buffer TwoWords { uvec2 both; };
layout(buffer_reference, std430, buffer_reference_align = 16) buffer FourWords { uvec4 all; };
layout(buffer_reference, std430, buffer_reference_align = SIZEOF_T) restrict readonly buffer ConstElements { T at[]; };
layout(buffer_reference, std430, buffer_reference_align = 16) restrict readonly buffer ConstVectors { Vector at[]; };
layout(buffer_reference, std430, buffer_reference_align = 4) restrict readonly buffer ConstWords { uint at[]; };

Pointer advance(Pointer pointer, uint64_t elements) { return pointer + elements * SIZEOF_T; }
Pointer advance_words(Pointer pointer, uint64_t words) { return pointer + words * 4; }

uvec4 splat(uint word) { return uvec4(word); }

// The loads are for memory that nothing writes during the dispatch. Indices count elements, also for vectors.
T load(Pointer pointer, uint index) { return ConstElements(advance(pointer, index)).at[0]; }
Vector load_vector(Pointer pointer, uint index) { return ConstVectors(advance(pointer, index)).at[0]; }
uint load_word(Pointer pointer, uint index) { return ConstWords(advance_words(pointer, index)).at[0]; }

// These stay where they are written. The compiler moves the others down to their first use, even past a barrier.
// Differs: nvcc leaves a load where it is.
T load_early(Pointer pointer, uint index) { return Elements(advance(pointer, index)).at[0]; }
Vector load_vector_early(Pointer pointer, uint index) { return Vectors(advance(pointer, index)).at[0]; }
uint load_word_early(Pointer pointer, uint index) { return Words(advance_words(pointer, index)).at[0]; }
uvec2 load_two_words_early(Pointer pointer, uint pair) {
  return TwoWords(advance_words(pointer, 2 * uint64_t(pair))).both;
}
uvec4 load_four_words(Pointer pointer, uint index) { return FourWords(advance_words(pointer, index)).all; }

void store(Pointer pointer, uint index, T x) { Elements(advance(pointer, index)).at[0] = x; }
void store_vector(Pointer pointer, uint index, Vector x) { Vectors(advance(pointer, index)).at[0] = x; }
void store_word(Pointer pointer, uint index, uint x) { Words(advance_words(pointer, index)).at[0] = x; }
void store_four_words(Pointer pointer, uint index, uvec4 x) { FourWords(advance_words(pointer, index)).all = x; }
void store_two_words(Pointer pointer, uint pair, uint low, uint high) {
  TwoWords(advance_words(pointer, 2 * uint64_t(pair))).both = uvec2(low, high);
}

// A count may be in device memory, and is then clamped to the capacity that the host planned for.
// Differs: lavapipe would load from a null address even in a branch that no lane takes, so the executor says which.
layout(constant_id = COUNTED_ID) const bool COUNTED = false;
bool is_counted(Pointer counter) { return COUNTED; }

uint64_t live_count(Pointer counter, uint64_t capacity) {
  if (!COUNTED) return capacity;
  return min(uint64_t(load_word(counter, 0)), capacity);
}
uint live_count(Pointer counter, uint capacity) { return uint(live_count(counter, uint64_t(capacity))); }

// Defines `with_live_count` for a struct of parameters.
#define HAS_LIVE_COUNT(Params)                        \
  Params with_live_count(Pointer counter, Params p) { \
    p.count = live_count(counter, p.count);           \
    return p;                                         \
  }

// How many of `count` elements lie in the tile that starts at `first`.
uint valid_in_tile(uint64_t count, uint64_t first, uint tile) {
  return first < count ? uint(min(count - first, uint64_t(tile))) : 0;
}

#endif
