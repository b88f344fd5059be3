// Sum, minimum and maximum. NaN propagates, which the built-in `min` and `max` do not promise.
#ifndef TWINBENCH_COMMON_OPERATORS_CUH
#define TWINBENCH_COMMON_OPERATORS_CUH

#include "common/types.cuh"

namespace kernels {

template <class T>
constexpr Bits<T> SIGN_BIT = Bits<T>(1) << (8 * sizeof(T) - 1);
template <class T>
constexpr Bits<T> INFINITY_BITS = Bits<T>(sizeof(T) == 4 ? 0x7f800000ul : 0x7ff0000000000000ul);

template <class T, uint OP>
__device__ T identity() {
  if (OP == OP_SUM) return T(0);
  if (IS_FLOAT<T>) return from_bits<T>(OP == OP_MIN ? INFINITY_BITS<T> : INFINITY_BITS<T> | SIGN_BIT<T>);
  const Bits<T> lowest = IS_SIGNED<T> ? SIGN_BIT<T> : Bits<T>(0);
  return from_bits<T>(OP == OP_MIN ? ~lowest : lowest);
}

template <class T>
__device__ T plus(T a, T b) {
  return a + b;
}

// Differs: `if constexpr` does what the shader leaves to the preprocessor.
template <uint OP, class T>
__device__ T combine(T a, T b) {
  if (OP == OP_SUM) return plus(a, b);
  const bool wins = OP == OP_MIN ? a < b : a > b;
  if constexpr (IS_FLOAT<T>) {
    const bool is_nan = isnan(a);  // tested first, since a test that `||` may skip becomes a branch
    return wins || is_nan ? a : b;
  } else {
    return wins ? a : b;
  }
}

template <uint OP, class T>
__device__ T vector_reduce(Vector<T> x) {
  T total = x[0];
#pragma unroll
  for (uint e = 1; e < VECTOR_SIZE<T>; ++e) total = combine<OP>(total, x[e]);
  return total;
}

}  // namespace kernels

#endif
