// A float's exponent and digits, and arithmetic with more digits than its type has.
#pragma once

#include <twinbench/glsl.h>

#define TWINBENCH_PRECISE [[clang::annotate("precise")]]

namespace twinbench_library {

__device__ inline float not_a_number() { return __builtin_nanf(""); }
__device__ inline float infinity() { return __builtin_inff(); }

template <class T>
__device__ constexpr int by_width(int for_float, int for_double) {
  return sizeof(T) < 8 ? for_float : for_double;
}

__device__ inline int bits_of(float x) { return glsl::bits<int>(x); }
__device__ inline long long bits_of(double x) { return glsl::bits<long long>(x); }

template <class T>
__device__ T power_of_two(int n) {
  if constexpr (sizeof(T) == 4)
    return glsl::bits<T>((n + 127) << 23);
  else
    return glsl::bits<T>((long long)(n + 1023) << 52);
}

template <class T>
__device__ int exponent_of(T x) {
  if constexpr (sizeof(T) == 4)
    return (glsl::bits<int>(x) >> 23 & 0xff) - 127;
  else
    return (int(glsl::bits<long long>(x) >> 52) & 0x7ff) - 1023;
}

// GLSL: ldexp() is undefined if the result overflows.
template <class T>
__device__ T scaled(T x, int n) {
  n = glsl::clamp(n, by_width<T>(-360, -3000), by_width<T>(360, 3000));
  TWINBENCH_PRECISE const T result =
      x * power_of_two<T>(n / 3) * power_of_two<T>(n / 3) * power_of_two<T>(n - n / 3 * 2);
  return result;
}

// GLSL: frexp() is undefined for an infinity or a NaN.
template <class T>
__device__ T significand(T x, int* exponent) {
  const int boost = glsl::abs(x) < T(0x1p-64) ? 64 : 0;
  *exponent = x != 0 && glsl::abs(x) < infinity() ? exponent_of(x * power_of_two<T>(boost)) + 1 - boost : 0;
  return scaled(x, -*exponent);
}

// GLSL: mod() takes the divisor's sign, and is inexact. This is long division.
template <class T>
__device__ T exact_modulo(T x, T y) {
  if (glsl::isinf(x) || glsl::isnan(x) || !(glsl::abs(y) > 0)) return not_a_number();
  TWINBENCH_PRECISE T rest = glsl::abs(x);
  for (int n = exponent_of(x) - exponent_of(y); n >= 0; --n) {
    const T multiple = scaled(glsl::abs(y), n);
    if (rest >= multiple) rest -= multiple;
  }
  return x < 0 ? -rest : rest;
}

// A wide number is the sum of its x and a far smaller y. This is a + b, where a is zero or the larger.
template <class T>
__device__ two<T> wide_sum(T a, T b) {
  TWINBENCH_PRECISE const T sum = a + b, lost = a - sum + b;
  return glsl::vector(sum, lost);
}

// Half of the digits, so that the product of two such numbers is exact.
template <class T>
__device__ T leading_digits(T x) {
  return glsl::bits<T>(bits_of(x) & by_width<T>(-0x1000, -0x8000000));
}

// The product of two wide numbers. It needs no fma(), which GLSL may round twice.
template <class T>
__device__ two<T> wide_product(two<T> a, two<T> b) {
  const T a_high = leading_digits<T>(a.x), b_high = leading_digits<T>(b.x);
  TWINBENCH_PRECISE const T high = a_high * b_high,
                            low = a_high * (b.x - b_high + b.y) + (a.x - a_high + a.y) * (b.x + b.y);
  return glsl::vector(high, low);
}

template <class T>
__device__ two<T> wide(T high, T low = 0) {
  return glsl::vector(high, low);
}

// GLSL: it has no hypot(). The scale keeps the squares from overflowing or underflowing.
__device__ inline double hypotenuse(double a, double b) {
  if (glsl::isinf(a) || glsl::isinf(b)) return infinity();
  const double size = glsl::abs(a) + glsl::abs(b), scale = size > 1e150 ? 0x1p-600 : size < 1e-150 ? 0x1p600 : 1;
  TWINBENCH_PRECISE const double x = a * scale, y = b * scale, length = glsl::sqrt(x * x + y * y) / scale;
  return length;
}

}  // namespace twinbench_library
