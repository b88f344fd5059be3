// The merge sort compares codes: unsigned numbers that ascend with their keys, and from which a key's bits come back.
// The two zeros of a float have neighbouring codes, and all its NaNs have codes above that of infinity.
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

template <class T>
__device__ T encode(MergeParams p, T key) {
  if (p.floats == 0) return key + T(p.flip);
  return (key >= SIGN_BIT<T> ? ~key : flip_sign(key)) - NEGATIVE_NANS<T>;
}

template <class T>
__device__ T decode(MergeParams p, T code) {
  if (p.floats == 0) return code - T(p.flip);
  const T ascending = code + NEGATIVE_NANS<T>;
  return ascending >= SIGN_BIT<T> ? flip_sign(ascending) : ~ascending;
}

// The least and the greatest code of a key that sorts as equal to this one.
template <class T>
__device__ T least_equal(MergeParams p, T code) {
  return p.floats == 0                  ? code
         : code == NEGATIVE_ZERO<T> + 1 ? NEGATIVE_ZERO<T>
         : code > LEAST_NAN<T>          ? LEAST_NAN<T>
                                        : code;
}
template <class T>
__device__ T greatest_equal(MergeParams p, T code) {
  return p.floats == 0 ? code : code == NEGATIVE_ZERO<T> ? NEGATIVE_ZERO<T> + 1 : code >= LEAST_NAN<T> ? ~T(0) : code;
}

}  // namespace kernels

#endif
