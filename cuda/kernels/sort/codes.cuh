// The sorts of small arrays compare codes: unsigned numbers that ascend with their keys. A key's origin is its index in
// the input, and decides between equal codes. Floats that sort as equal but may differ in their bits, the zeros and the
// NaNs, have a code for each origin. So only values, or a range of bits, need the origins to be TAGGED on.
#ifndef TWINBENCH_SORT_CODES_CUH
#define TWINBENCH_SORT_CODES_CUH

#include "sort/passes.cuh"

namespace kernels {

template <class T>
constexpr uint FRACTION_BITS = sizeof(T) == 4 ? 23 : 52;

// Below the zeros come the negative floats, and between the zeros and the NaNs the positive ones.
template <class T>
constexpr T FIRST_ZERO = INFINITY_BITS<T>;
template <class T>
constexpr T LAST_ZERO = INFINITY_BITS<T> + ORIGIN_CODES - 1;
template <class T>
constexpr T FIRST_NAN = 2 * INFINITY_BITS<T> + ORIGIN_CODES;

template <class T>
__device__ T encode(SmallSortParams p, T key, uint origin) {
  if (p.floats == 0) return (key ^ T(p.flip)) & T(p.kept);
  const T magnitude = magnitude_of(key);
  const T number = key == magnitude ? LAST_ZERO<T> + magnitude : FIRST_ZERO<T> - magnitude;
  const T by_origin = (magnitude == 0 ? FIRST_ZERO<T> : FIRST_NAN<T>)+(origin ^ uint(p.flip)) % ORIGIN_CODES;
  return (magnitude - 1 < INFINITY_BITS<T> ? number : by_origin) ^ T(p.flip);
}

// A code that does not hold its key's bits tells where in `given` they are.
template <class T>
__device__ T decode(SmallSortParams p, const T* given, T code, uint origin) {
  const T bits = code ^ T(p.flip);
  if (p.floats == 0) return T(p.kept) == ~T(0) ? bits : given[min(origin, p.count - 1)];
  if (bits - FIRST_ZERO<T> < ORIGIN_CODES || bits >= FIRST_NAN<T>) {
    return given[min(uint(code) % ORIGIN_CODES, p.count - 1)];
  }
  return bits < FIRST_ZERO<T> ? flip_sign(FIRST_ZERO<T> - bits) : bits - LAST_ZERO<T>;
}

// The key from which an interval starts.
template <class T>
__device__ T splitter_key(SmallSortParams p, const T* drawn, uint interval) {
  return drawn[min(interval, p.intervals - 1) * (p.draws / p.intervals)];
}

// Whether an interval lies between equal splitters, and so holds one code only. The first and the last have open ends.
// The two origins keep zeros and NaNs from counting as equal.
template <class T>
__device__ bool is_pure(SmallSortParams p, const T* drawn, uint interval) {
  const T low = splitter_key(p, drawn, interval);
  const T high = splitter_key(p, drawn, interval + 1);
  return interval - 1 < p.intervals - 2 && encode(p, low, 0) == encode(p, high, 1);
}

}  // namespace kernels

#endif
