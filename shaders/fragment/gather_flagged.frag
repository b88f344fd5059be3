// Packs the flagged keys together. A key cannot be sent to its place, so each place searches for its key.
// Types: u32
#version 460
#include "fragment/texels.glsl"

layout(binding = 0) uniform usampler2D sorted;
layout(binding = 1) uniform usampler2D flags_so_far;
layout(push_constant) uniform Arguments { uint count; };

void main() {
  // 1. Find this pixel's place. Those past the last flagged key stay empty.
  const uint place = pixel_index();
  if (place >= fetch(flags_so_far, count - 1)) discard;

  // 2. Search for the first key at which the running sum of the flags passes it.
  uint low = 0, high = count - 1;
  while (low < high) {
    const uint middle = low + (high - low) / 2;
    if (fetch(flags_so_far, middle) > place) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }

  // 3. Copy the texel, whatever its type.
  pixel = fetch_texel(sorted, low);
}
