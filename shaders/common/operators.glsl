// Sum, minimum and maximum. NaN propagates, which the built-in `min` and `max` do not promise.
#ifndef TWINBENCH_COMMON_OPERATORS_GLSL
#define TWINBENCH_COMMON_OPERATORS_GLSL

#include "common/types.glsl"

const Bits SIGN_BIT = Bits(1) << (8 * SIZEOF_T - 1);
const Bits INFINITY_BITS = Bits(SIZEOF_T == 4 ? 0x7f800000ul : 0x7ff0000000000000ul);

T identity(uint op) {
  if (op == OP_SUM) return T(0);
  if (IS_FLOAT != 0) return from_bits(op == OP_MIN ? INFINITY_BITS : INFINITY_BITS | SIGN_BIT);
  const Bits lowest = IS_SIGNED != 0 ? SIGN_BIT : Bits(0);
  return from_bits(op == OP_MIN ? ~lowest : lowest);
}

// Differs: nvcc keeps float additions in the order written; a Vulkan driver may regroup any that are not `precise`.
T plus(T a, T b) {
#if IS_FLOAT
  precise const T sum = a + b;
  return sum;
#else
  return a + b;
#endif
}

T combine(uint op, T a, T b) {
  if (op == OP_SUM) return plus(a, b);
  const bool wins = op == OP_MIN ? a < b : a > b;
#if IS_FLOAT
  const bool is_nan = isnan(a);  // tested first, since a test that `||` may skip becomes a branch
  return wins || is_nan ? a : b;
#else
  return wins ? a : b;
#endif
}

T vector_reduce(uint op, Vector x) {
  T total = x[0];
  [[unroll]] for (uint e = 1; e < VECTOR_SIZE; ++e) total = combine(op, total, x[e]);
  return total;
}

#endif
