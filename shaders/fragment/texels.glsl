// Arrays as textures. Element i is the texel in column i % WIDTH of row i / WIDTH; a 64-bit element takes two channels.
// A fragment shader may read any texel of its sources, and writes one pixel, which it cannot choose.
#ifndef TWINBENCH_FRAGMENT_TEXELS_GLSL
#define TWINBENCH_FRAGMENT_TEXELS_GLSL

#define FRAGMENT_STAGE
#include "common/types.glsl"

layout(constant_id = 0) const uint WIDTH = 64;
layout(location = 0) out uvec4 pixel;

// The element that this fragment's pixel holds.
uint pixel_index() { return uint(gl_FragCoord.y) * WIDTH + uint(gl_FragCoord.x); }

uvec4 fetch_texel(usampler2D array, uint i) { return texelFetch(array, ivec2(i % WIDTH, i / WIDTH), 0); }

#if defined(TYPE_i32) || defined(TYPE_u32) || defined(TYPE_f32)
T from_texel(uvec4 texel) { return from_bits(texel.x); }
uvec4 to_texel(T x) { return uvec4(to_bits(x), 0, 0, 0); }
#else
T from_texel(uvec4 texel) { return from_bits(packUint2x32(texel.xy)); }
uvec4 to_texel(T x) { return uvec4(unpackUint2x32(to_bits(x)), 0, 0); }
#endif

T fetch(usampler2D array, uint i) { return from_texel(fetch_texel(array, i)); }

#endif
