// Expressions that read alike in C++, CUDA and GLSL. The operands arrive at run time, so no compiler can fold them.
// Types: f32
#version 460
#include "common/types.glsl"
#include "params/lessons.h"

layout(local_size_x = 1) in;
layout(binding = 0) writeonly buffer Results { T results[]; };
layout(push_constant) uniform Arguments { ExpressionParams p; };

void main() {
  // 1. Sums whose order matters. Brackets bind in CUDA; in GLSL, only in a `precise` expression.
  // Differs: CUDA needs no `precise` here, since nvcc never reorders a sum.
  precise T left_sum = (p.big + p.one) + p.minus_big;
  precise T right_sum = p.big + (p.one + p.minus_big);
  results[EXPRESSION_LEFT_SUM] = left_sum;
  results[EXPRESSION_RIGHT_SUM] = right_sum;
  results[EXPRESSION_CANCELLED] = (p.big + p.another_one) - p.big;

  // 2. A product and a sum, which may be fused into one rounding unless that is forbidden.
  // Differs: CUDA forbids it with an intrinsic, GLSL with `precise`.
  precise T precise_product = p.precise_a * p.precise_b + p.c;
  results[EXPRESSION_PRODUCT] = p.a * p.b + p.c;
  results[EXPRESSION_PRECISE_PRODUCT] = precise_product;

  // 3. What C++ and CUDA define, and Vulkan leaves open.
  results[EXPRESSION_SUBNORMAL] = p.tiny + p.tiny;
  results[EXPRESSION_POWER] = pow(p.minus_two, p.two);
  results[EXPRESSION_ROUND] = round(p.halfway);
  results[EXPRESSION_REMAINDER] = T(p.minus_one % p.modulus);
}
