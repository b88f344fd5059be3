// Sines and their inverses, which GLSL has only for floats, and with errors far beyond CUDA's. These are within a few
// ulp.
#pragma once

#include <twinbench/integers.h>

namespace twinbench_library {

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

// Takes whole quarter turns from a large angle, and adds them to `quarters`. It uses as many bits of 2 / pi as matter.
__device__ inline double within_a_quarter(double x, uint& quarters) {
  const ulong two_over_pi[] = {0,
                               0xa2f9836e4e441529,
                               0xfc2757d1f534ddc0,
                               0xdb6295993c439041,
                               0xfe5163abdebbc561,
                               0xb7246e3a424dd2e0,
                               0x06492eea09d1921c,
                               0xfe1deb1cb129a73e,
                               0xe88235f52ebb4484,
                               0xe99c7026b45f7e41,
                               0x3991d639835339f4,
                               0x9c845f8bbdf9283b,
                               0x1ff897ffde05980f,
                               0xef2f118b5a0a6d1f,
                               0x6d367ecf27cb09b7,
                               0x4f463f669e5fea2d,
                               0x7527bac7ebe5f17b,
                               0x3d0739f78a5292ea,
                               0x6bfb5fb11f8d5d08,
                               0x56033046fc7b6bab};
  const uint first = exponent_of(x) + 10;
  const ulong digits = (bits_of(x) & 0xfffffffffffff) | 0x10000000000000;
  // The angle in quarter turns is a product of three words, with 190 bits of fraction. A driver copies this function to
  // each call, so its loop stays rolled.
  ulong high = 0, middle = 0, low = 0, previous = 0;
#pragma nounroll
  for (uint i = 0; i < 4; ++i) {
    const ulong word = two_over_pi[first / 64 + i], window = previous << first % 64 | word >> 1 >> (63 - first % 64);
    const ulong sum = low + __umul64hi(digits, window);
    high = middle + (sum < low ? 1 : 0);
    middle = sum;
    low = digits * window;
    previous = word;
  }
  const uint whole = uint((high + 0x2000000000000000) >> 62);
  quarters += x < 0 ? -whole : whole;
  return glsl::sign(x) * (double((long long)(high << 2)) + double(middle) * 0x1p-62) * 0x1.921fb54442d18p-64;
}

// GLSL: it has no sin() or cos() of a double. This is the sine `quarters` further on.
__device__ inline double sine(double x, uint quarters) {
  if (glsl::isinf(x) || glsl::isnan(x)) return not_a_number();
  const double n = glsl::roundEven(x * 0.6366197723675814);
  TWINBENCH_PRECISE double r = x - n * 1.570796325802803 - n * 9.920935184482005e-10 - n * 6.123233995736766e-17;
  if (glsl::abs(x) < 1e5) {
    quarters += int(n);
  } else {
    r = within_a_quarter(x, quarters);
  }
  double series = 1;
#pragma unroll
  for (int k = 18; k > 0; k -= 2)
    series = 1 - series * r * r * (quarters % 2 == 0 ? 1 / double(k * (k + 1)) : 1 / double(k * (k - 1)));
  return (quarters % 2 == 0 ? r : 1) * (quarters % 4 < 2 ? series : -series);
}

// GLSL: it has no sinpi() or cospi().
template <class T>
__device__ T sine_of_half_turns(T x, uint quarters) {
  TWINBENCH_PRECISE const T within = x - 2 * glsl::roundEven(x / 2), n = glsl::roundEven(2 * within),
                            rest = within - n / 2;
  return sine(rest * T(3.141592653589793), quarters + (glsl::isnan(n) ? 0 : uint(n + 4)));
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
  for (int k = by_width<T>(9, 23); k > 0; k -= 2) series = 1 / T(k) - r * r * series;
  T angle = 4 * r * series;
  if (glsl::abs(y) > glsl::abs(x)) angle = T(1.5707963267948966) - angle;
  if (glsl::bits<int>(float(x)) < 0) angle = T(3.141592653589793) - angle;
  return glsl::bits<int>(float(y)) < 0 ? -angle : angle;
}

// GLSL: asin() and acos() may be 4096 ulp off, and are undefined past 1. This is the cosine that goes with a sine.
template <class T>
__device__ T other_side(T x) {
  return glsl::abs(x) <= 1 ? glsl::sqrt((1 - x) * (1 + x)) : not_a_number();
}

}  // namespace twinbench_library
