// A stencil that reads every neighbour through the texture unit, which on early GPUs had the only cache.
// Removes: trips to memory, where global loads are not cached. Remains: each cell is fetched 3, 5 or 7 times.
// Types: f32 f64
#version 460
#include "common/types.glsl"
#include "params/ladders.h"
#include "stencil/cells.glsl"

layout(constant_id = 0) const uint RANK = 2;
layout(local_size_x = LADDER_THREADS) in;
layout(binding = 0) uniform usamplerBuffer source;
layout(binding = 1) writeonly buffer Result { T result[]; };
layout(push_constant) uniform Arguments { Extents size; uint boundary; T centre; T neighbour; };

// A texel is one 32-bit word, so a double takes two.
// Differs: a texture is a parameter in CUDA, and a global in GLSL.
T fetch(uint i) {
#ifdef TYPE_f32
  return uintBitsToFloat(texelFetch(source, int(i)).x);
#else
  return packDouble2x32(uvec2(texelFetch(source, int(2 * i)).x, texelFetch(source, int(2 * i + 1)).x));
#endif
}

void main() {
  // 1. Find this thread's cell.
  const uint i = group_index() * LADDER_THREADS + gl_LocalInvocationID.x;
  const uint x = i % size.columns, y = i / size.columns % size.rows, z = i / size.columns / size.rows;
  if (z >= size.layers) return;

  // 2. Sum the neighbours on either side of it, along each axis.
  T around = T(0);
  [[unroll]] for (uint axis = 0; axis < RANK; ++axis) {
    const uint dx = uint(axis == 0), dy = uint(axis == 1), dz = uint(axis == 2);
    const uint before = cell_index(x - dx, y - dy, z - dz, size, boundary);
    const uint after = cell_index(x + dx, y + dy, z + dz, size, boundary);
    if (before != NO_CELL) around += fetch(before);
    if (after != NO_CELL) around += fetch(after);
  }

  // 3. Blend them with the cell.
  result[i] = centre * fetch(i) + neighbour * around;
}
