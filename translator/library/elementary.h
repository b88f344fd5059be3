// The elementary functions that GLSL lacks, or has only with errors far beyond CUDA's. These are within a few ulp.
#pragma once

#include <twinbench/glsl.h>

#define TWINBENCH_PRECISE [[clang::annotate("precise")]]

namespace twinbench_library {

__device__ inline float not_a_number() { return __builtin_nanf(""); }
__device__ inline float infinity() { return __builtin_inff(); }

// GLSL: pow() is undefined unless its base is positive, and is inexact for small whole powers.
__device__ inline float powf(float x, float y) {
  const bool whole = y == glsl::trunc(y);
  if (whole && glsl::abs(y) <= 16) {
    float power = 1;
    for (int n = int(glsl::abs(y)); n != 0; n >>= 1, x *= x) power *= (n & 1) != 0 ? x : 1;
    return y < 0 ? 1 / power : power;
  }
  const float size = glsl::abs(x) == 1  ? 1
                     : x == 0 && y == y ? (y < 0 ? infinity() : 0)
                                        : glsl::exp2(y * glsl::log2(glsl::abs(x)));
  if (glsl::bits<int>(x) >= 0) return size;
  return whole ? (y * 0.5f != glsl::trunc(y * 0.5f) ? -size : size) : x == 0 || glsl::isinf(x) ? size : not_a_number();
}

// GLSL: sin() and cos() are good only to 2^-11, and only within a turn. This is the sine `quarters` further on.
__device__ inline float sine(float x, uint quarters) {
  const uint bits = glsl::bits<uint>(x), exponent = bits >> 23 & 0xff;
  if (exponent >= 126) {
    // The angle in quarter turns, with 62 bits of fraction, from as many bits of 2 / pi as matter.
    const uint skipped = glsl::min(254 - exponent, 128u);
    const ulong low = skipped < 64 ? 0x4d377036d8a5664f : 0x91054a7f09d5f47d;
    const ulong high = skipped < 64 ? 0x91054a7f09d5f47d : 0x28be60db93;
    const ulong window = skipped == 128 ? high : low >> (skipped & 63) | high << 1 << (~skipped & 63);
    const ulong angle = (x < 0 ? -window : window) * ((bits & 0x7fffff) | 0x800000);
    quarters += uint((angle + 0x2000000000000000) >> 62);
    x = exponent == 255 ? not_a_number() : float((long long)(angle << 2)) * 8.5153037e-20f;
  }
  const float s = x * x;
  const float near =
      quarters % 2 == 0
          ? x + x * s * (-0.16666667f + s * (8.3333333e-3f + s * (-1.984127e-4f + s * 2.7557319e-6f)))
          : 1 + s * (-0.5f + s * (4.1666667e-2f + s * (-1.3888889e-3f + s * (2.4801587e-5f - s * 2.7557319e-7f))));
  return quarters % 4 < 2 ? near : -near;
}

// GLSL: it has no expm1(), and exp(x) - 1 loses the digits of a small x.
__device__ inline float expm1f(float x) {
  if (!(glsl::abs(x) < 0.5f)) return glsl::exp(x) - 1;
  return x + x * x *
                 (0.5f + x * (0.16666667f + x * (4.1666667e-2f +
                                                 x * (8.3333333e-3f +
                                                      x * (1.3888889e-3f + x * (1.984127e-4f + x * 2.4801587e-5f))))));
}

// GLSL: it has no log1p(), and log(1 + x) loses the digits of a small x.
__device__ inline float log1pf(float x) {
  const float r = x / (2 + x), s = r * r;
  return glsl::abs(r) < 0.2f ? 2 * r * (1 + s * (0.33333333f + s * (0.2f + s * (0.14285714f + s * 0.11111111f))))
                             : glsl::log(1 + x);
}

// GLSL: tanh() may lose the digits of a small x, and be a NaN for a large one.
__device__ inline float tanhf(float x) {
  const float s = x * x;
  if (s < 0.09f) return x + x * s * (-0.33333333f + s * (0.13333333f + s * (-5.3968254e-2f + s * 2.1869489e-2f)));
  return glsl::abs(x) > 10 ? glsl::sign(x) : 1 - 2 / (glsl::exp(2 * x) + 1);
}

// GLSL: it has no erfc(). The polynomial is a fit of log(erfc(x) / t) + x^2, to within 2.2e-7.
__device__ inline float erfcf(float x) {
  const float t = 1 / (1 + 0.5f * glsl::abs(x));
  const float tail = 0.114470946f + t * (-0.956247531f + t * (1.37072448f + t * (-0.779721003f + t * 0.164549758f)));
  const float fit =
      -1.26547074f + t * (0.999162948f + t * (0.38144402f + t * (0.0627357775f + t * (-0.0916484366f + t * tail))));
  return x < 0 ? 2 - t * glsl::exp(fit - x * x) : t * glsl::exp(fit - x * x);
}

// GLSL: it has no erf().
__device__ inline float erff(float x) {
  const float s = x * x;
  if (!(s < 0.25f)) return glsl::sign(x) * (1 - erfcf(glsl::abs(x)));
  return 1.1283792f * x *
         (1 + s * (-0.33333333f + s * (0.1f + s * (-2.3809524e-2f + s * (4.6296296e-3f - s * 7.5757576e-4f)))));
}

// GLSL: atan() may be 4096 ulp off, and is undefined at the origin.
template <class T>
__device__ T arc_tangent(T y, T x) {
  const T larger = glsl::abs(x) > glsl::abs(y) ? glsl::abs(x) : glsl::abs(y),
          smaller = glsl::abs(x) > glsl::abs(y) ? glsl::abs(y) : glsl::abs(x);
  T r = larger == smaller ? T(larger != 0) : smaller / larger;
  // Halve the angle twice, so that the series is short.
  r /= 1 + glsl::sqrt(1 + r * r);
  r /= 1 + glsl::sqrt(1 + r * r);
  T series = 0;
#pragma unroll
  for (int k = sizeof(T) == 4 ? 9 : 23; k > 0; k -= 2) series = 1 / T(k) - r * r * series;
  T angle = 4 * r * series;
  if (glsl::abs(y) > glsl::abs(x)) angle = T(1.5707963267948966) - angle;
  if (glsl::bits<int>(float(x)) < 0) angle = T(3.141592653589793) - angle;
  return glsl::bits<int>(float(y)) < 0 ? -angle : angle;
}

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
  n = sizeof(T) == 4 ? glsl::clamp(n, -360, 360) : glsl::clamp(n, -3000, 3000);
  TWINBENCH_PRECISE const T result =
      x * power_of_two<T>(n / 3) * power_of_two<T>(n / 3) * power_of_two<T>(n - n / 3 * 2);
  return result;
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

// The series of exp(x) - 1, for x within 0.5 of zero.
__device__ inline double exp_series(double x) {
  double series = 0;
#pragma unroll
  for (int k = 15; k > 0; --k) series = (1 + series) * x * (1 / double(k));
  return series;
}

// GLSL: it has no exp() of a double.
__device__ inline double exp_double(double x) {
  if (!(glsl::abs(x) < 800)) return x < 0 ? 0 : x * infinity();
  const double n = glsl::roundEven(x * 1.4426950408889634);
  TWINBENCH_PRECISE const double rest = x - n * 0.6931471803691238 - n * 1.9082149292705877e-10;
  return scaled(1 + exp_series(rest), int(n));
}

// The series of log((1 + r) / (1 - r)), for r within 0.18 of zero.
__device__ inline double log_series(double r) {
  double series = 0;
#pragma unroll
  for (int k = 23; k > 0; k -= 2) series = 2 / double(k) + r * r * series;
  return r * series;
}

// GLSL: it has no log() of a double.
__device__ inline double log_double(double x) {
  if (!(x > 0) || glsl::isinf(x)) return x == 0 ? -infinity() : x < 0 ? not_a_number() : x;
  const int n = x < 1 ? exponent_of(x * 0x1.6a09e667f3bcdp60) - 60 : exponent_of(x * 0.7071067811865476) + 1;
  const double m = scaled(x, -n);
  return n * 0.6931471803691238 + (n * 1.9082149292705877e-10 + log_series((m - 1) / (m + 1)));
}

// GLSL: it has no pow() of a double.
__device__ inline double pow_double(double x, double y) {
  const bool whole = y == glsl::trunc(y);
  if (whole && glsl::abs(y) <= 64) {
    double power = 1;
    for (int n = int(glsl::abs(y)); n != 0; n >>= 1, x *= x) power *= (n & 1) != 0 ? x : 1;
    return y < 0 ? 1 / power : power;
  }
  const double size = glsl::abs(x) == 1 ? 1 : exp_double(y * log_double(glsl::abs(x)));
  if (glsl::bits<long long>(x) >= 0) return size;
  return whole ? (y * 0.5 != glsl::trunc(y * 0.5) ? -size : size) : x == 0 || glsl::isinf(x) ? size : not_a_number();
}

// GLSL: it has no sin() or cos() of a double. This is the sine `quarters` further on. Past 1e8 it loses digits.
__device__ inline double sine_double(double x, uint quarters) {
  const double n = glsl::roundEven(x * 0.6366197723675814);
  TWINBENCH_PRECISE const double r = x - n * 1.570796325802803 - n * 9.920935184482005e-10 - n * 6.123233995736766e-17;
  quarters += glsl::abs(n) < 0x1p62 ? uint((long long)n) : 0;
  double series = 1;
#pragma unroll
  for (int k = 18; k > 0; k -= 2)
    series = 1 - series * r * r * (quarters % 2 == 0 ? 1 / double(k * (k + 1)) : 1 / double(k * (k - 1)));
  return (quarters % 2 == 0 ? r : 1) * (quarters % 4 < 2 ? series : -series);
}

// GLSL: it has no expm1().
__device__ inline double expm1_double(double x) { return glsl::abs(x) < 0.5 ? exp_series(x) : exp_double(x) - 1; }

// GLSL: it has no log1p().
__device__ inline double log1p_double(double x) {
  return glsl::abs(x) < 0.28 ? log_series(x / (2 + x)) : log_double(1 + x);
}

// GLSL: it has no erfc(). A series serves near zero, and a continued fraction further out.
__device__ inline double erfc_double(double x, bool complement) {
  const double size = glsl::abs(x), weight = exp_double(-x * x) * 0.5641895835477563;
  double sum = size < 2 ? 0 : size;
  for (int k = 80; k > 0; --k) sum = size < 2 ? (1 + sum) * x * x / (k + 0.5) : size + 0.5 * k / sum;
  if (size < 2) return complement ? 1 - 2 * x * weight * (1 + sum) : 2 * x * weight * (1 + sum);
  return complement ? (x < 0 ? 2 - weight / sum : weight / sum) : glsl::sign(x) * (1 - weight / sum);
}

}  // namespace twinbench_library
