// Transpose. A fragment cannot choose where to write, so it works out where to read.
// Types: u32
#version 460
#include "fragment/texels.glsl"
#include "params/ladders.h"

layout(binding = 0) uniform usampler2D source;
layout(push_constant) uniform Arguments { Extents size; };

void main() {
  // 1. Find the place in the source of this pixel's element.
  const uint i = pixel_index();
  const uint row = i % size.rows, column = i / size.rows % size.columns, layer = i / size.rows / size.columns;
  if (layer >= size.layers) discard;

  // 2. Copy the texel, whatever its type.
  pixel = fetch_texel(source, (layer * size.rows + row) * size.columns + column);
}
