// Powers, logarithms and error functions, which GLSL lacks or has only with errors far beyond CUDA's. These are within
// a few ulp, and exact where programs rely on that, as in int(log10(1000.0)).
// The series for floats have no loops, since lavapipe counts every turn against a limit.
#pragma once

#include <twinbench/digits.h>

namespace twinbench_library {

// The series of exp(x) - 1 - x, for x within 0.5 of zero.
__device__ inline float exp_series(float x) {
  const float tail = 8.3333333e-3f + x * (1.3888889e-3f + x * (1.984127e-4f + x * 2.4801587e-5f));
  return x * x * (0.5f + x * (0.16666667f + x * (4.1666667e-2f + x * tail)));
}

// The series of exp(x) - 1 - x, for x within 0.5 of zero.
__device__ inline double exp_series(double x) {
  double series = 0;
#pragma unroll
  for (int k = 15; k > 1; --k) series = (1 + series) * x * (1 / double(k));
  return x * series;
}

// GLSL: exp() takes no double, and loses digits as its operand grows. This is exp(x) * 2^doublings, for a wide x.
template <class T>
__device__ T exponential(two<T> x, int doublings = 0) {
  if (!(glsl::abs<T>(x.x) < 800)) return x.x < 0 ? 0 : x.x > 0 ? infinity() : x.x;
  const T n = glsl::roundEven((x.x + x.y) * T(1.4426950408889634));
  TWINBENCH_PRECISE const T high = x.x - n * T(0.693145751953125), low = x.y - n * T(1.4286068203094173e-6),
                            near = 1 + (high + (low + exp_series(high + low)));
  return scaled(near, int(n) + doublings);
}

// GLSL: it has no expm1(), and exp(x) - 1 loses the digits of a small x.
template <class T>
__device__ T exponential_less_one(T x) {
  return glsl::abs(x) < T(0.5) ? x + exp_series(x) : exponential(wide(x)) - 1;
}

// Splits a positive x into m * 2^n, with m within a factor of sqrt(2) of 1. Returns m and n.
template <class T>
__device__ two<T> near_one(T x) {
  const int boost = x < T(0x1p-64) ? 64 : 0;
  const auto bits = bits_of(x * power_of_two<T>(boost));
  const auto n = (bits - bits_of(T(0.7071067811865476))) >> by_width<T>(23, 52);
  return glsl::vector(glsl::bits<T>(bits - (n << by_width<T>(23, 52))), T(int(n) - boost));
}

// The series of log((1 + r) / (1 - r)) / r - 2, for r within 0.18 of zero.
__device__ inline float log_series(float r) {
  const float s = r * r;
  return s * (0.66666667f + s * (0.4f + s * (0.28571429f + s * (0.22222222f + s * 0.18181818f))));
}

// The series of log((1 + r) / (1 - r)) / r - 2, for r within 0.18 of zero.
__device__ inline double log_series(double r) {
  double series = 0;
#pragma unroll
  for (int k = 23; k > 1; k -= 2) series = (2 / double(k) + series) * (r * r);
  return series;
}

// GLSL: log() takes no double, loses its digits near 1, and is undefined up to 0. The logarithms of 2 and e give the
// base.
template <class T>
__device__ T logarithm(T x, T of_two, T of_e) {
  if (!(x > 0) || glsl::isinf(x)) return x == 0 ? -infinity() : x < 0 ? not_a_number() : x;
  const two<T> parts = near_one(x);
  const T above = parts.x - 1, r = above / (parts.x + 1);
  return parts.y * of_two + (above - r * (above - log_series(r))) * of_e;
}

template <class T>
__device__ T natural_log(T x) {
  return logarithm(x, T(0.6931471805599453), T(1));
}

// GLSL: it has no log1p(), and log(1 + x) loses the digits of a small x.
template <class T>
__device__ T log_of_one_plus(T x) {
  TWINBENCH_PRECISE const T sum = 1 + x, lost = x - (sum - 1);
  return natural_log(sum) + (sum > 0 && x < 2 ? lost / sum : 0);
}

// The natural logarithm of a finite, positive x, as a wide number.
template <class T>
__device__ two<T> wide_log(T x) {
  const two<T> parts = near_one(x);
  const two<T> below = wide_sum<T>(1, parts.x);
  const T r = (parts.x - 1) / below.x;
  const two<T> back = wide_product(wide(r), below);
  TWINBENCH_PRECISE const T r_lost = (parts.x - 1 - back.x - back.y) / below.x;
  const two<T> high = wide_sum<T>(parts.y * T(0.693145751953125), 2 * r);
  TWINBENCH_PRECISE const T low =
      r * log_series(r) + (2 * r_lost * (1 + r * r) + high.y + parts.y * T(1.4286068203094173e-6));
  return wide_sum<T>(high.x, low);
}

// GLSL: it has no log10(). With fewer digits, that of a power of ten would not always be whole.
template <class T>
__device__ T decimal_log(T x) {
  if (!(x > 0) || glsl::isinf(x)) return x == 0 ? -infinity() : x < 0 ? not_a_number() : x;
  const two<T> result = wide_product(wide_log(x), wide<T>(0.4342944920063019, -1.0103050052231684e-8));
  return result.x + result.y;
}

// |x| to a wide power.
template <class T>
__device__ T size_to_power(T x, two<T> y) {
  if (glsl::abs(x) == 1) return 1;
  if (glsl::isnan(x) || glsl::isnan<T>(y.x)) return not_a_number();
  if (x == 0 || glsl::isinf(x)) return (x == 0) == (y.x < 0) ? infinity() : 0;
  return exponential(wide_product(wide_log(glsl::abs(x)), y));
}

// GLSL: pow() takes no double, is undefined unless its base is positive, and loses digits as its exponent grows.
template <class T>
__device__ T power(T x, T y) {
  const bool whole = y == glsl::trunc(y);
  if (whole && glsl::abs(y) <= 4) {
    const T n = glsl::abs(y), square = x * x;
    const T product = (n == 1 || n == 3 ? x : 1) * (n < 2 ? 1 : square) * (n < 4 ? 1 : square);
    return y < 0 ? 1 / product : product;
  }
  const T size = size_to_power(x, wide(y));
  if (bits_of(x) >= 0) return size;
  return whole ? (y / 2 != glsl::trunc(y / 2) ? -size : size) : x == 0 || glsl::isinf(x) ? size : not_a_number();
}

// GLSL: it has no cbrt(). `thirds` is 1, or -1 for the reciprocal.
template <class T>
__device__ T cube_root(T x, T thirds) {
  const T size = size_to_power(x, wide(thirds * T(0.3333333432674408), thirds * T(-9.934107462565104e-9)));
  return bits_of(x) < 0 ? -size : size;
}

// GLSL: sinh() takes no double, loses the digits of a small x, and overflows early.
template <class T>
__device__ T hyperbolic_sine(T x) {
  if (glsl::abs(x) > 20) return glsl::sign(x) * exponential(wide(glsl::abs(x)), -1);
  const T above = exponential_less_one(glsl::abs(x));
  return glsl::sign(x) * (above + above / (above + 1)) / 2;
}

// GLSL: cosh() takes no double, and overflows early.
template <class T>
__device__ T hyperbolic_cosine(T x) {
  const T larger = exponential(wide(glsl::abs(x)), -1);
  return larger + T(0.25) / larger;
}

// GLSL: tanh() may lose the digits of a small x, and be a NaN for a large one.
__device__ inline float tanhf(float x) {
  const float s = x * x;
  if (s < 0.09f) return x + x * s * (-0.33333333f + s * (0.13333333f + s * (-5.3968254e-2f + s * 2.1869489e-2f)));
  return glsl::abs(x) > 10 ? glsl::sign(x) : 1 - 2 / (glsl::exp(2 * x) + 1);
}

// GLSL: it has no tanh() of a double.
__device__ inline double tanh(double x) {
  const double above = exponential_less_one(2 * x);
  return glsl::abs(x) > 20 ? glsl::sign(x) : above / (above + 2);
}

// GLSL: asinh() takes no double, and loses the digits of a small x.
template <class T>
__device__ T area_sine(T x) {
  const T size = glsl::abs(x);
  return glsl::sign(x) * (size > T(1e9) ? natural_log(size) + T(0.6931471805599453)
                                        : log_of_one_plus(size + x * x / (1 + glsl::sqrt(1 + x * x))));
}

// GLSL: acosh() takes no double, and loses its digits near 1.
template <class T>
__device__ T area_cosine(T x) {
  if (!(x >= 1)) return not_a_number();
  return x > T(1e9) ? natural_log(x) + T(0.6931471805599453) : log_of_one_plus(x - 1 + glsl::sqrt((x - 1) * (x + 1)));
}

// The series of erf(x), for x within 0.5 of zero.
__device__ inline float erf_series(float x) {
  const float s = x * x;
  return 1.1283792f * x *
         (1 + s * (-0.33333333f + s * (0.1f + s * (-2.3809524e-2f + s * (4.6296296e-3f - s * 7.5757576e-4f)))));
}

// The series of erf(x), for x within 0.5 of zero.
__device__ inline double erf_series(double x) {
  double series = 0;
#pragma unroll
  for (int k = 12; k > 0; --k) series = (1 / double(2 * k + 1) - series) * (x * x) * (1 / double(k));
  return 1.1283791670955126 * x * (1 - series);
}

// erfc(x) from 0.5, given exp(-x^2). The polynomial is a fit of log(erfc(x) / t) + x^2, to within 2.2e-7.
__device__ inline float erfc_from_half(float x, float bell) {
  const float t = 1 / (1 + 0.5f * x);
  const float tail = 0.114470946f + t * (-0.956247531f + t * (1.37072448f + t * (-0.779721003f + t * 0.164549758f)));
  const float fit =
      -1.26547074f + t * (0.999162948f + t * (0.38144402f + t * (0.0627357775f + t * (-0.0916484366f + t * tail))));
  return t * glsl::exp(fit) * bell;
}

// erfc(x) from 0.5, given exp(-x^2). This integrates exp(-t^2) / (t^2 + x^2) in steps of 0.5, and allows for the poles.
__device__ inline double erfc_from_half(double x, double bell) {
  double sum = 0, weight = 1, ratio = 0.7788007830714049;  // exp(-1 / 4), and then times exp(-1 / 2) at each step
  for (int k = 1; k < 14; ++k, ratio *= 0.6065306597126334) {
    weight *= ratio;
    sum += weight / (x + 0.25 * k * k / x);
  }
  const double pole = exponential(wide(-12.566370614359172 * x));
  return (0.5 / x + sum) * 0.3183098861837907 * bell - (x < 6 ? 2 : 0) * pole / (1 - pole);
}

// GLSL: it has no erfc(). `square` is x^2 as a wide number, since the tail magnifies its error.
template <class T>
__device__ T error_tail(T x, two<T> square) {
  const T near = 1 - erf_series(x), tail = erfc_from_half(glsl::abs(x), exponential<T>(-square));
  return glsl::abs(x) < T(0.5) ? near : x < 0 ? 2 - tail : tail;
}

__device__ inline float exp_of(float x) { return glsl::exp(x); }
__device__ inline double exp_of(double x) { return exponential(wide(x)); }

// GLSL: it has no erf().
template <class T>
__device__ T error_function(T x) {
  const T near = erf_series(x), far = glsl::sign(x) * (1 - erfc_from_half(glsl::abs(x), exp_of(-x * x)));
  return glsl::abs(x) < T(0.5) ? near : far;
}

}  // namespace twinbench_library
