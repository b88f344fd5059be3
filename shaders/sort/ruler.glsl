// The top bits of floats crowd together, so their buckets are equal steps of value instead. A ruler measures a key,
// which is in sort order, in those steps. The keys beyond its ends fall in the first and the last bucket.
#include "sort/passes.glsl"

struct Ruler {
  uint least;  // keys
  uint greatest;
  float scale;  // buckets to a unit of value
};

Ruler load_ruler(Pointer state) {
  return Ruler(load_word_early(state, STATE_LEAST), load_word_early(state, STATE_GREATEST),
               uintBitsToFloat(load_word_early(state, STATE_SCALE)));
}

void store_ruler(Pointer state, Ruler ruler) {
  store_word(state, STATE_LEAST, ruler.least);
  store_word(state, STATE_GREATEST, ruler.greatest);
  store_word(state, STATE_SCALE, floatBitsToUint(ruler.scale));
}

float value_of(uint key) { return uintBitsToFloat(uint(from_sort_order(Bits(key)))); }
float value_on(Ruler ruler, uint key) { return value_of(min(max(key, ruler.least), ruler.greatest)); }

// Differs: every kernel must round alike, and each language forbids a fused multiply-add in its own way.
float multiply_then_add(float a, float b, float c) {
  precise float sum = a * b + c;
  return sum;
}

// What a key is dealt out by: itself, or else its bucket in the top 16 bits. Adding 2^23 rounds to a whole number.
T position_of(bool by_value, Ruler ruler, T key) {
  // Without the test of the size, NVIDIA's driver keeps the loop over 64-bit keys, and holds them in local memory.
  if (SIZEOF_T != 4 || !by_value) return key;
  // Differs: as above.
  precise float distance = value_on(ruler, uint(key)) - value_of(ruler.least);
  return T(floatBitsToUint(multiply_then_add(distance, ruler.scale, 8388608.0f)) << 16);
}

// The first count runs before the survey has said so.
bool is_by_value(SortParams p, Pointer state) {
  if (SIZEOF_T != 4 || p.floats == 0) return false;
  if (p.survey == 0) return load_word(state, STATE_BY_VALUE) != 0;
  return p.survey == FIRST_PASS_AFTER_SAMPLE && load_word(state, STATE_LOW_BITS) != 0;
}
