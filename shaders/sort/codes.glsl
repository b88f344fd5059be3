// The sorts of small arrays compare codes: unsigned numbers that ascend with their keys. A key's origin is its index in
// the input, and decides between equal codes. Floats that sort as equal but may differ in their bits, the zeros and the
// NaNs, have a code for each origin. So only values, or a range of bits, need the origins to be TAGGED on.
#include "sort/passes.glsl"

const uint FRACTION_BITS = SIZEOF_T == 4 ? 23 : 52;

// Below the zeros come the negative floats, and between the zeros and the NaNs the positive ones.
const T FIRST_ZERO = INFINITY_BITS;
const T LAST_ZERO = INFINITY_BITS + ORIGIN_CODES - 1;
const T FIRST_NAN = 2 * INFINITY_BITS + ORIGIN_CODES;

T encode(SmallSortParams p, T key, uint origin) {
  if (p.floats == 0) return (key ^ T(p.flip)) & T(p.kept);
  const T magnitude = magnitude_of(key);
  const T number = key == magnitude ? LAST_ZERO + magnitude : FIRST_ZERO - magnitude;
  const T by_origin = (magnitude == 0 ? FIRST_ZERO : FIRST_NAN) + (origin ^ uint(p.flip)) % ORIGIN_CODES;
  return (magnitude - 1 < INFINITY_BITS ? number : by_origin) ^ T(p.flip);
}

// A code that does not hold its key's bits tells where in `given` they are.
T decode(SmallSortParams p, Pointer given, T code, uint origin) {
  const T bits = code ^ T(p.flip);
  if (p.floats == 0) return T(p.kept) == ~T(0) ? bits : load(given, min(origin, p.count - 1));
  if (bits - FIRST_ZERO < ORIGIN_CODES || bits >= FIRST_NAN) {
    return load(given, min(uint(code) % ORIGIN_CODES, p.count - 1));
  }
  return bits < FIRST_ZERO ? flip_sign(FIRST_ZERO - bits) : bits - LAST_ZERO;
}

// The key from which an interval starts.
T splitter_key(SmallSortParams p, Pointer drawn, uint interval) {
  return load_early(drawn, min(interval, p.intervals - 1) * (p.draws / p.intervals));
}

// Whether an interval lies between equal splitters, and so holds one code only. The first and the last have open ends.
// The two origins keep zeros and NaNs from counting as equal.
bool is_pure(SmallSortParams p, Pointer drawn, uint interval) {
  const T low = splitter_key(p, drawn, interval);
  const T high = splitter_key(p, drawn, interval + 1);
  return interval - 1 < p.intervals - 2 && encode(p, low, 0) == encode(p, high, 1);
}
