// Keys as unsigned numbers that compare in sort order: the two zeros are equal, and so are all NaNs, which come last.
#ifndef TWINBENCH_COMMON_KEYS_GLSL
#define TWINBENCH_COMMON_KEYS_GLSL

#include "common/operators.glsl"

// Differs: at 16 lanes, lavapipe's compiler crashes on a 64-bit AND or XOR with the sign bit, so these use arithmetic.
Bits magnitude_of(Bits bits) { return SIZEOF_T == 4 ? bits & ~SIGN_BIT : bits >= SIGN_BIT ? bits - SIGN_BIT : bits; }
Bits flip_sign(Bits bits) { return bits + SIGN_BIT; }

Bits ordered_float(Bits bits) {
  const Bits magnitude = magnitude_of(bits);
  const Bits number = bits == magnitude ? SIGN_BIT + magnitude : SIGN_BIT - magnitude;
  return magnitude > INFINITY_BITS ? ~Bits(0) : number;
}

Bits ordered(T key) {
  if (IS_FLOAT != 0) return ordered_float(to_bits(key));
  return IS_SIGNED != 0 ? flip_sign(to_bits(key)) : to_bits(key);
}

#endif
