// Device addresses used as CUDA uses pointers.
// Differs: indexing a buffer reference wraps silently at 4 GiB, so these helpers add to the 64-bit address instead.
#ifndef TWINBENCH_COMMON_POINTERS_GLSL
#define TWINBENCH_COMMON_POINTERS_GLSL

#include "common/types.glsl"

#define Pointer uint64_t

layout(buffer_reference, std430, buffer_reference_align = SIZEOF_T) buffer Elements { T at[]; };
layout(buffer_reference, std430, buffer_reference_align = 16) buffer Vectors { Vector at[]; };
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(buffer_reference, std430, buffer_reference_align = SIZEOF_T) restrict readonly buffer ConstElements { T at[]; };
layout(buffer_reference, std430, buffer_reference_align = 16) restrict readonly buffer ConstVectors { Vector at[]; };
layout(buffer_reference, std430, buffer_reference_align = 4) restrict readonly buffer ConstWords { uint at[]; };

Pointer advance(Pointer pointer, uint64_t elements) { return pointer + elements * SIZEOF_T; }
Pointer advance_words(Pointer pointer, uint64_t words) { return pointer + words * 4; }

// The loads are for memory that nothing writes during the dispatch. Indices count elements, also for vectors.
T load(Pointer pointer, uint index) { return ConstElements(advance(pointer, index)).at[0]; }
Vector load_vector(Pointer pointer, uint index) { return ConstVectors(advance(pointer, index)).at[0]; }
uint load_word(Pointer pointer, uint index) { return ConstWords(advance_words(pointer, index)).at[0]; }

// These stay where they are written. The compiler moves the others down to their first use, even past a barrier.
// Differs: nvcc leaves a load where it is.
T load_early(Pointer pointer, uint index) { return Elements(advance(pointer, index)).at[0]; }
Vector load_vector_early(Pointer pointer, uint index) { return Vectors(advance(pointer, index)).at[0]; }
uint load_word_early(Pointer pointer, uint index) { return Words(advance_words(pointer, index)).at[0]; }

void store(Pointer pointer, uint index, T x) { Elements(advance(pointer, index)).at[0] = x; }
void store_vector(Pointer pointer, uint index, Vector x) { Vectors(advance(pointer, index)).at[0] = x; }
void store_word(Pointer pointer, uint index, uint x) { Words(advance_words(pointer, index)).at[0] = x; }

// How many of `count` elements lie in the tile that starts at `first`.
uint valid_in_tile(uint64_t count, uint64_t first, uint tile) {
  return first < count ? uint(min(count - first, uint64_t(tile))) : 0;
}

#endif
