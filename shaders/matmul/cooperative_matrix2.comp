// The whole workgroup multiplies matrices of ROWS by DEPTH by COLUMNS, which it loads straight from global memory. The
// driver chooses how they pass through shared memory, and deals with the edges.
// Removes: all staging by hand. Remains: the driver never uses Hopper's `wgmma` or its asynchronous copies.
// Only: Vulkan. CUDA has no matrix type of a whole block.
// Types: f32
// Needs: GL_NV_cooperative_matrix2
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_NV_cooperative_matrix2 : require
#include "matmul/tiles.glsl"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint ROWS = 128;
layout(constant_id = 2) const uint COLUMNS = 256;
layout(constant_id = 3) const uint DEPTH = 32;
layout(constant_id = 4) const uint UNROLLED = 4;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer left, right, product;
  MatmulParams p;
};
layout(buffer_reference, std430, buffer_reference_align = 16) restrict readonly buffer Halves { float16_t at[]; };

#define Sums coopmat<T, gl_ScopeWorkgroup, ROWS, COLUMNS, gl_MatrixUseAccumulator>
#define Unchecked tensorLayoutNV<2>
#define Checked tensorLayoutNV<2, gl_CooperativeMatrixClampModeConstantNV>

coopmat<float16_t, gl_ScopeWorkgroup, ROWS, DEPTH, gl_MatrixUseA> left_strip;
coopmat<float16_t, gl_ScopeWorkgroup, DEPTH, COLUMNS, gl_MatrixUseB> right_strip;

// The mask changes no pitch, but tells the compiler that it may load 16 bytes at a time.
Unchecked unchecked(uint rows, uint columns, uint pitch) {
  return setTensorLayoutStrideNV(setTensorLayoutDimensionNV(createTensorLayoutNV(2), rows, columns), pitch & ~7u, 1);
}

// It reads zeros outside the matrix, and writes nothing there.
Checked checked(uint rows, uint columns, uint pitch) {
  const Checked blank = createTensorLayoutNV(2, gl_CooperativeMatrixClampModeConstantNV);
  return setTensorLayoutStrideNV(setTensorLayoutDimensionNV(blank, rows, columns), pitch, 1);
}

void main() {
  const Tile tile = find_tile(p, group_index(), ROWS, COLUMNS);
  if (tile.slice != 0) return;
  const uint top = tile.top, side = tile.left & ~7u;
  Sums sums = Sums(0);

  // 1. Inside the matrices, nothing needs checking. The driver loads ahead only within one turn of a loop.
  const bool inside = top + ROWS <= p.rows && side + COLUMNS <= p.columns;
  const uint turns = inside ? p.depth / (UNROLLED * DEPTH) : 0;
  const Unchecked lefts = unchecked(p.rows, p.depth, p.left_pitch),
                  rights = unchecked(p.depth, p.columns, p.right_pitch);
  [[dont_unroll]] for (uint turn = 0; turn < turns; ++turn) {
    [[unroll]] for (uint u = 0; u < UNROLLED; ++u) {
      const uint k = (turn * UNROLLED + u) * DEPTH;
      coopMatLoadTensorNV(left_strip, Halves(left).at, 0, sliceTensorLayoutNV(lefts, top, ROWS, k, DEPTH));
      coopMatLoadTensorNV(right_strip, Halves(right).at, 0, sliceTensorLayoutNV(rights, k, DEPTH, side, COLUMNS));
      sums = coopMatMulAdd(left_strip, right_strip, sums);
    }
  }

  // 2. The rest is checked.
  [[dont_unroll]] for (uint k = turns * UNROLLED * DEPTH; k < p.depth; k += DEPTH) {
    coopMatLoadTensorNV(left_strip, Halves(left).at, 0,
                        sliceTensorLayoutNV(checked(p.rows, p.depth, p.left_pitch & ~7u), top, ROWS, k, DEPTH));
    coopMatLoadTensorNV(right_strip, Halves(right).at, 0,
                        sliceTensorLayoutNV(checked(p.depth, p.columns, p.right_pitch & ~7u), k, DEPTH, side, COLUMNS));
    sums = coopMatMulAdd(left_strip, right_strip, sums);
  }
  coopMatStoreTensorNV(sums, Elements(product).at, 0,
                       sliceTensorLayoutNV(checked(p.rows, p.columns, p.columns), top, ROWS, side, COLUMNS));
}
