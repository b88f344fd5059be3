// The merge sort compares codes: unsigned numbers that ascend with their keys, and from which a key's bits come back.
// The two zeros of a float have neighbouring codes, and all its NaNs have codes above that of infinity.
// A descending sort inverts the codes. A sort on some of an integer's bits turns those to the top.
#include "sort/passes.glsl"

// As many negative NaNs would have the least codes. Subtracting this wraps them round to the top.
const T NEGATIVE_NANS = SIGN_BIT - 1 - INFINITY_BITS;
const T NEGATIVE_ZERO = SIGN_BIT - 1 - NEGATIVE_NANS;
const T LEAST_NAN = SIGN_BIT + INFINITY_BITS - NEGATIVE_NANS + 1;

// Turns the bits left.
T turned(T bits, uint turn) { return bits << turn | bits >> (8 * SIZEOF_T - turn) % (8 * SIZEOF_T); }

T encode(MergeParams p, T key) {
  if (p.floats == 0) return turned(key + T(p.flip), p.turn) ^ T(p.inverted);
  return ((key >= SIGN_BIT ? ~key : flip_sign(key)) - NEGATIVE_NANS) ^ T(p.inverted);
}

T decode(MergeParams p, T code) {
  if (p.floats == 0) return turned(code ^ T(p.inverted), (8 * SIZEOF_T - p.turn) % (8 * SIZEOF_T)) - T(p.flip);
  const T ascending = (code ^ T(p.inverted)) + NEGATIVE_NANS;
  return ascending >= SIGN_BIT ? flip_sign(ascending) : ~ascending;
}

// One end of the ascending codes of the floats that sort as equal to this one.
T equal_float(T code, bool least) {
  if (code - NEGATIVE_ZERO <= 1) return least ? NEGATIVE_ZERO : NEGATIVE_ZERO + 1;
  return code < LEAST_NAN ? code : least ? LEAST_NAN : ~T(0);
}

// The least and the greatest code of a key that sorts as equal to this one.
T least_equal(MergeParams p, T code) {
  return p.floats == 0 ? code & ~T(p.ignored) : equal_float(code ^ T(p.inverted), p.inverted == 0) ^ T(p.inverted);
}
T greatest_equal(MergeParams p, T code) {
  return p.floats == 0 ? code | T(p.ignored) : equal_float(code ^ T(p.inverted), p.inverted != 0) ^ T(p.inverted);
}
