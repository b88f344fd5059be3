// One step of a stencil: the kind of work that textures were made for.
// Types: f32 f64
#version 460
#include "fragment/texels.glsl"
#include "stencil/cells.glsl"

layout(constant_id = 1) const uint RANK = 2;
layout(binding = 0) uniform usampler2D source;
layout(push_constant) uniform Arguments { Extents size; uint boundary; T centre; T neighbour; };

void main() {
  // 1. Find this pixel's cell.
  const uint i = pixel_index();
  const uint x = i % size.columns, y = i / size.columns % size.rows, z = i / size.columns / size.rows;
  if (z >= size.layers) discard;

  // 2. Sum the neighbours on either side of it, along each axis.
  T around = T(0);
  [[unroll]] for (uint axis = 0; axis < RANK; ++axis) {
    const uint dx = uint(axis == 0), dy = uint(axis == 1), dz = uint(axis == 2);
    const uint before = cell_index(x - dx, y - dy, z - dz, size, boundary);
    const uint after = cell_index(x + dx, y + dy, z + dz, size, boundary);
    if (before != NO_CELL) around += fetch(source, before);
    if (after != NO_CELL) around += fetch(source, after);
  }

  // 3. Blend them with the cell.
  pixel = to_texel(centre * fetch(source, i) + neighbour * around);
}
