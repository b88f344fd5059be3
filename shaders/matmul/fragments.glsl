// The fragments of SIDE by SIDE that tensor cores multiply, and sum in f32.
// Differs: each API has its own names for these.
#ifndef TWINBENCH_MATMUL_FRAGMENTS_GLSL
#define TWINBENCH_MATMUL_FRAGMENTS_GLSL

#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#include "common/subgroup.glsl"
#include "matmul/tiles.glsl"

layout(constant_id = 0) const uint SIDE = 16;

#define LeftFragment coopmat<float16_t, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseA>
#define RightFragment coopmat<float16_t, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseB>
#define SumFragment coopmat<float, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseAccumulator>

layout(buffer_reference, std430, buffer_reference_align = 16) buffer Halves { uvec4 at[]; };
uvec4 halves_at(Pointer at, bool inside) { return inside ? Halves(at).at[0] : uvec4(0); }

// `staged` is an array of 16-byte vectors in shared memory, and `at` and `pitch` count those.
#define read_fragment(fragment, staged, at, pitch) \
  coopMatLoad(fragment, staged, at, pitch, gl_CooperativeMatrixLayoutRowMajor)

// Stores what lies inside the product of a fragment whose corner is at row `top` and column `side`. No API says which
// lane has which sum, so they leave through the subgroup's own part of `staged`.
#define store_sums(sums, staged, product, top, side, p)                                                        \
  {                                                                                                            \
    const uint own = subgroup_index() * SIDE * SIDE / 4;                                                       \
    coopMatStore(sums, staged, own, SIDE / 4, gl_CooperativeMatrixLayoutRowMajor);                             \
    subgroup_barrier();                                                                                        \
    [[unroll]] for (uint n = 0; n < SIDE * SIDE / SUBGROUP_WIDTH; ++n) {                                       \
      const uint i = n * SUBGROUP_WIDTH + lane_index();                                                        \
      const uint row = (top) + i / SIDE;                                                                       \
      const uint column = (side) + i % SIDE;                                                                   \
      const float sum = uintBitsToFloat(staged[own + i / 4][i % 4]);                                           \
      if (row < p.rows && column < p.columns) store(advance(product, uint64_t(row) * p.columns), column, sum); \
    }                                                                                                          \
    subgroup_barrier();                                                                                        \
  }

#define clear_sums(sums) sums = SumFragment(0)
#define multiply_add(sums, left, right) sums = coopMatMulAdd(left, right, sums)

// A lane's own part of a factor's fragment, where that is 8 halves. No API says which they are.
#define WORD_OF(fragment, w) packFloat2x16(f16vec2(fragment[2 * w], fragment[2 * w + 1]))
#define own_words(fragment) \
  uvec4(WORD_OF(fragment, 0), WORD_OF(fragment, 1), WORD_OF(fragment, 2), WORD_OF(fragment, 3))
#define SET_WORD(fragment, w, words) \
  fragment[2 * w] = unpackFloat2x16(words[w]).x, fragment[2 * w + 1] = unpackFloat2x16(words[w]).y
#define set_own_words(fragment, words) \
  SET_WORD(fragment, 0, words), SET_WORD(fragment, 1, words), SET_WORD(fragment, 2, words), SET_WORD(fragment, 3, words)

#endif
