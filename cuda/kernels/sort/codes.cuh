// The merge sort compares codes: unsigned numbers that ascend with their keys, and from which a key's bits come back.
// The two zeros of a float have neighbouring codes, and all its NaNs have codes above that of infinity.
// A descending sort inverts the codes. A sort on some of an integer's bits turns those to the top.
#ifndef TWINBENCH_SORT_CODES_CUH
#define TWINBENCH_SORT_CODES_CUH

#include "sort/passes.cuh"

namespace kernels {

// As many negative NaNs would have the least codes. Subtracting this wraps them round to the top.
template <class T>
constexpr T NEGATIVE_NANS = SIGN_BIT<T> - 1 - INFINITY_BITS<T>;
template <class T>
constexpr T NEGATIVE_ZERO = SIGN_BIT<T> - 1 - NEGATIVE_NANS<T>;
template <class T>
constexpr T LEAST_NAN = SIGN_BIT<T> + INFINITY_BITS<T> - NEGATIVE_NANS<T> + 1;

// Turns the bits left.
template <class T>
__device__ T turned(T bits, uint turn) {
  return bits << turn | bits >> (8 * sizeof(T) - turn) % (8 * sizeof(T));
}

template <class T>
__device__ T encode(MergeParams p, T key) {
  if (p.floats == 0) return turned(key + T(p.flip), p.turn) ^ T(p.inverted);
  return ((key >= SIGN_BIT<T> ? ~key : flip_sign(key)) - NEGATIVE_NANS<T>)^T(p.inverted);
}

template <class T>
__device__ T decode(MergeParams p, T code) {
  if (p.floats == 0) return turned(code ^ T(p.inverted), (8 * sizeof(T) - p.turn) % (8 * sizeof(T))) - T(p.flip);
  const T ascending = (code ^ T(p.inverted)) + NEGATIVE_NANS<T>;
  return ascending >= SIGN_BIT<T> ? flip_sign(ascending) : ~ascending;
}

// One end of the ascending codes of the floats that sort as equal to this one.
template <class T>
__device__ T equal_float(T code, bool least) {
  if (code - NEGATIVE_ZERO<T> <= 1) return least ? NEGATIVE_ZERO<T> : NEGATIVE_ZERO<T> + 1;
  return code < LEAST_NAN<T> ? code : least ? LEAST_NAN<T> : ~T(0);
}

// The least and the greatest code of a key that sorts as equal to this one.
template <class T>
__device__ T least_equal(MergeParams p, T code) {
  return p.floats == 0 ? code & ~T(p.ignored) : equal_float(code ^ T(p.inverted), p.inverted == 0) ^ T(p.inverted);
}
template <class T>
__device__ T greatest_equal(MergeParams p, T code) {
  return p.floats == 0 ? code | T(p.ignored) : equal_float(code ^ T(p.inverted), p.inverted != 0) ^ T(p.inverted);
}

}  // namespace kernels

#endif
