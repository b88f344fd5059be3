// Keys as unsigned numbers that compare in sort order: the two zeros are equal, and so are all NaNs, which come last.
#ifndef TWINBENCH_COMMON_KEYS_CUH
#define TWINBENCH_COMMON_KEYS_CUH

#include "common/operators.cuh"

namespace kernels {

template <class B>
__device__ B magnitude_of(B bits) {
  return bits & ~SIGN_BIT<B>;
}
template <class B>
__device__ B flip_sign(B bits) {
  return bits ^ SIGN_BIT<B>;
}

template <class B>
__device__ B ordered_float(B bits) {
  const B magnitude = magnitude_of(bits);
  const B number = bits == magnitude ? SIGN_BIT<B> + magnitude : SIGN_BIT<B> - magnitude;
  return magnitude > INFINITY_BITS<B> ? ~B(0) : number;
}

template <class T>
__device__ Bits<T> ordered(T key) {
  if (IS_FLOAT<T>) return ordered_float(to_bits(key));
  return IS_SIGNED<T> ? flip_sign(to_bits(key)) : to_bits(key);
}

}  // namespace kernels

#endif
