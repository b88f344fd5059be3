// The merge sort compares codes: unsigned numbers that ascend with their keys, and from which a key's bits come back.
// The two zeros of a float have neighbouring codes, and all its NaNs have codes above that of infinity.
#include "sort/passes.glsl"

// As many negative NaNs would have the least codes. Subtracting this wraps them round to the top.
const T NEGATIVE_NANS = SIGN_BIT - 1 - INFINITY_BITS;
const T NEGATIVE_ZERO = SIGN_BIT - 1 - NEGATIVE_NANS;
const T LEAST_NAN = SIGN_BIT + INFINITY_BITS - NEGATIVE_NANS + 1;

T encode(MergeParams p, T key) {
  if (p.floats == 0) return key + T(p.flip);
  return (key >= SIGN_BIT ? ~key : flip_sign(key)) - NEGATIVE_NANS;
}

T decode(MergeParams p, T code) {
  if (p.floats == 0) return code - T(p.flip);
  const T ascending = code + NEGATIVE_NANS;
  return ascending >= SIGN_BIT ? flip_sign(ascending) : ~ascending;
}

// The least and the greatest code of a key that sorts as equal to this one.
T least_equal(MergeParams p, T code) {
  return p.floats == 0 ? code : code == NEGATIVE_ZERO + 1 ? NEGATIVE_ZERO : code > LEAST_NAN ? LEAST_NAN : code;
}
T greatest_equal(MergeParams p, T code) {
  return p.floats == 0 ? code : code == NEGATIVE_ZERO ? NEGATIVE_ZERO + 1 : code >= LEAST_NAN ? ~T(0) : code;
}
