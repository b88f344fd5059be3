// Expressions that read alike in C++, CUDA and GLSL. The operands arrive at run time, so no compiler can fold them.
// Instances: <f32>
#include "common/types.cuh"
#include "params/lessons.h"

namespace kernels::lessons {

template <class T>
__global__ void expressions(T* results, ExpressionParams p) {
  // 1. Sums whose order matters. Brackets bind in CUDA; in GLSL, only in a `precise` expression.
  // Differs: CUDA needs no `precise` here, since nvcc never reorders a sum.
  const T left_sum = (p.big + p.one) + p.minus_big;
  const T right_sum = p.big + (p.one + p.minus_big);
  results[EXPRESSION_LEFT_SUM] = left_sum;
  results[EXPRESSION_RIGHT_SUM] = right_sum;
  results[EXPRESSION_CANCELLED] = (p.big + p.another_one) - p.big;

  // 2. A product and a sum, which may be fused into one rounding unless that is forbidden.
  // Differs: CUDA forbids it with an intrinsic, GLSL with `precise`.
  const T precise_product = __fmul_rn(p.precise_a, p.precise_b) + p.c;
  results[EXPRESSION_PRODUCT] = p.a * p.b + p.c;
  results[EXPRESSION_PRECISE_PRODUCT] = precise_product;

  // 3. What C++ and CUDA define, and Vulkan leaves open.
  results[EXPRESSION_SUBNORMAL] = p.tiny + p.tiny;
  results[EXPRESSION_POWER] = powf(p.minus_two, p.two);
  results[EXPRESSION_ROUND] = roundf(p.halfway);
  results[EXPRESSION_REMAINDER] = T(p.minus_one % p.modulus);
}

}  // namespace kernels::lessons
