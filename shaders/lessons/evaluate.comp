// Sums one function over a shrinking argument. One round shows the function's accuracy, and many show its cost.
// Types: f32
#version 460
#include "common/types.glsl"
#include "params/lessons.h"

layout(constant_id = 0) const uint FUNCTION = FUNCTION_DIVIDE;
layout(constant_id = 1) const uint FAST = 0;
layout(local_size_x = LESSON_THREADS) in;
layout(binding = 0) readonly buffer Values { T arguments[]; };
layout(binding = 1) writeonly buffer Sums { T sums[]; };
layout(push_constant) uniform Arguments { EvaluateParams p; };

// Differs: CUDA has each function twice, and --use_fast_math picks the fast one everywhere. GLSL has only one.
float apply(float x, float numerator) {
  if (FUNCTION == FUNCTION_DIVIDE) return numerator / x;
  if (FUNCTION == FUNCTION_EXP) return exp(x);
  if (FUNCTION == FUNCTION_SIN) return sin(x);
  return sqrt(x);
}

void main() {
  const uint i = group_index() * LESSON_THREADS + gl_LocalInvocationID.x;

  // 1. Evaluate and add.
  T x = arguments[i];
  T sum = 0;
  for (uint r = 0; r < p.rounds; ++r) {
    sum += apply(x, p.numerator);
    x *= p.shrink;
  }
  sums[i] = sum;
}
