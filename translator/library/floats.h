// Floating-point numbers of 16, 32 and 64 bits.
#pragma once

#include <twinbench/angles.h>
#include <twinbench/exponentials.h>

namespace twinbench_library {

// GLSL: `precise` keeps this from being fused or reordered.
template <class T>
__device__ T add_rounded(T a, T b) {
  TWINBENCH_PRECISE const T sum = a + b;
  return sum;
}

// GLSL: `precise` keeps this from being fused or reordered.
template <class T>
__device__ T multiply_rounded(T a, T b) {
  TWINBENCH_PRECISE const T product = a * b;
  return product;
}

// Each has a name for floats that ends in f, and one for both types that does not.
#define TWINBENCH_BOTH(R, name, parameters, result)         \
  inline namespace of_float {                               \
  using T = float;                                          \
  __device__ inline R name##f parameters { return result; } \
  __device__ inline R name parameters { return result; }    \
  }                                                         \
  inline namespace of_double {                              \
  using T = double;                                         \
  __device__ inline R name parameters { return result; }    \
  }

TWINBENCH_BOTH(T, fabs, (T x), glsl::abs(x))
TWINBENCH_BOTH(T, abs, (T x), glsl::abs(x))
TWINBENCH_BOTH(T, floor, (T x), glsl::floor(x))
TWINBENCH_BOTH(T, ceil, (T x), glsl::ceil(x))
TWINBENCH_BOTH(T, trunc, (T x), glsl::trunc(x))
TWINBENCH_BOTH(T, rint, (T x), glsl::roundEven(x))
TWINBENCH_BOTH(T, nearbyint, (T x), glsl::roundEven(x))
TWINBENCH_BOTH(T, round, (T x), glsl::round_away(x))
TWINBENCH_BOTH(long long, lrint, (T x), glsl::cast<long long>(glsl::roundEven(x)))
TWINBENCH_BOTH(long long, llrint, (T x), glsl::cast<long long>(glsl::roundEven(x)))
TWINBENCH_BOTH(long long, lround, (T x), glsl::cast<long long>(glsl::round_away(x)))
TWINBENCH_BOTH(long long, llround, (T x), glsl::cast<long long>(glsl::round_away(x)))
TWINBENCH_BOTH(T, sqrt, (T x), glsl::sqrt(x))
TWINBENCH_BOTH(T, rsqrt, (T x), glsl::inversesqrt(x))
TWINBENCH_BOTH(T, fmin, (T a, T b), glsl::fmin(a, b))
TWINBENCH_BOTH(T, fmax, (T a, T b), glsl::fmax(a, b))
TWINBENCH_BOTH(T, min, (T a, T b), glsl::fmin(a, b))
TWINBENCH_BOTH(T, max, (T a, T b), glsl::fmax(a, b))
TWINBENCH_BOTH(T, fdim, (T a, T b), a <= b ? 0 : a - b)
TWINBENCH_BOTH(T, fma, (T a, T b, T c), glsl::fma(a, b, c))
TWINBENCH_BOTH(T, fmod, (T a, T b), exact_modulo(a, b))
TWINBENCH_BOTH(T, copysign, (T a, T b), bits_of(b) < 0 ? -glsl::abs(a) : glsl::abs(a))
TWINBENCH_BOTH(T, ldexp, (T x, int n), scaled(x, n))
TWINBENCH_BOTH(T, scalbn, (T x, int n), scaled(x, n))
TWINBENCH_BOTH(T, scalbln, (T x, long long n), scaled(x, int(glsl::clamp(n, -3000ll, 3000ll))))
TWINBENCH_BOTH(T, frexp, (T x, int* exponent), significand(x, exponent))
TWINBENCH_BOTH(T, modf, (T x, T* whole), (*whole = glsl::trunc(x), glsl::isinf(x) ? 0 : x - glsl::trunc(x)))
TWINBENCH_BOTH(T, hypot, (T a, T b), T(hypotenuse(a, b)))
TWINBENCH_BOTH(T, exp, (T x), exp_of(x))
TWINBENCH_BOTH(T, exp10, (T x), exponential(wide_product(wide(x), wide<T>(2.3025851249694824, -3.197543673785701e-8))))
TWINBENCH_BOTH(T, expm1, (T x), exponential_less_one(x))
TWINBENCH_BOTH(T, log, (T x), natural_log(x))
TWINBENCH_BOTH(T, log2, (T x), logarithm(x, T(1), T(1.4426950408889634)))
TWINBENCH_BOTH(T, log10, (T x), decimal_log(x))
TWINBENCH_BOTH(T, log1p, (T x), log_of_one_plus(x))
TWINBENCH_BOTH(T, pow, (T x, T y), power(x, y))
TWINBENCH_BOTH(T, pow, (T x, int y), power(x, T(y)))
TWINBENCH_BOTH(T, cbrt, (T x), cube_root(x, T(1)))
TWINBENCH_BOTH(T, rcbrt, (T x), cube_root(x, T(-1)))
TWINBENCH_BOTH(T, erf, (T x), error_function(x))
TWINBENCH_BOTH(T, erfc, (T x), error_tail(x, wide_product(wide(x), wide(x))))
TWINBENCH_BOTH(T, normcdf, (T x), error_tail(x* T(-0.7071067811865476), wide_product(wide(x), wide(x / 2))) / 2)
TWINBENCH_BOTH(T, sin, (T x), sine(x, 0))
TWINBENCH_BOTH(T, cos, (T x), sine(x, 1))
TWINBENCH_BOTH(T, tan, (T x), sine(x, 0) / sine(x, 1))
TWINBENCH_BOTH(T, sinpi, (T x), sine_of_half_turns(x, 0))
TWINBENCH_BOTH(T, cospi, (T x), sine_of_half_turns(x, 1))
TWINBENCH_BOTH(void, sincos, (T x, T* s, T* c), void((*s = sine(x, 0), *c = sine(x, 1))))
TWINBENCH_BOTH(void, sincospi, (T x, T* s, T* c), void((*s = sine_of_half_turns(x, 0), *c = sine_of_half_turns(x, 1))))
TWINBENCH_BOTH(T, atan2, (T y, T x), arc_tangent(y, x))
TWINBENCH_BOTH(T, atan, (T x), arc_tangent(x, T(1)))
TWINBENCH_BOTH(T, asin, (T x), arc_tangent(x, other_side(x)))
TWINBENCH_BOTH(T, acos, (T x), arc_tangent(other_side(x), x))
TWINBENCH_BOTH(T, sinh, (T x), hyperbolic_sine(x))
TWINBENCH_BOTH(T, cosh, (T x), hyperbolic_cosine(x))
TWINBENCH_BOTH(T, asinh, (T x), area_sine(x))
TWINBENCH_BOTH(T, acosh, (T x), area_cosine(x))
TWINBENCH_BOTH(T, atanh, (T x), (log_of_one_plus(x) - log_of_one_plus(-x)) / 2)
TWINBENCH_BOTH(bool, isnan, (T x), glsl::isnan(x))
TWINBENCH_BOTH(bool, isinf, (T x), glsl::isinf(x))
TWINBENCH_BOTH(bool, isfinite, (T x), glsl::abs(x) < infinity())
TWINBENCH_BOTH(bool, signbit, (T x), bits_of(x) < 0)
TWINBENCH_BOTH(bool, __isnan, (T x), glsl::isnan(x))
TWINBENCH_BOTH(bool, __isinf, (T x), glsl::isinf(x))
#undef TWINBENCH_BOTH

__device__ inline float exp2f(float x) { return glsl::exp2(x); }
__device__ inline double exp2(double x) {
  return exponential(wide_product(wide(x), wide(0.6931471805599453, 2.3190468138462996e-17)));
}

__device__ inline float __expf(float x) { return glsl::exp(x); }
__device__ inline float __exp10f(float x) { return glsl::exp2(x * 3.321928f); }
__device__ inline float __logf(float x) { return glsl::log(x); }
__device__ inline float __log2f(float x) { return glsl::log2(x); }
__device__ inline float __log10f(float x) { return glsl::log2(x) * 0.30103f; }
__device__ inline float __powf(float x, float y) { return glsl::exp2(y * glsl::log2(x)); }
__device__ inline float __sinf(float x) { return glsl::sin(x); }
__device__ inline float __cosf(float x) { return glsl::cos(x); }
__device__ inline float __tanf(float x) { return glsl::tan(x); }
__device__ inline void __sincosf(float x, float* s, float* c) { *s = glsl::sin(x), *c = glsl::cos(x); }
__device__ inline float __fdividef(float a, float b) { return a / b; }
__device__ inline float fdividef(float a, float b) { return a / b; }
__device__ inline float __saturatef(float x) { return glsl::min(glsl::fmax(x, 0.0f), 1.0f); }
__device__ inline float __fadd_rn(float a, float b) { return add_rounded(a, b); }
__device__ inline float __fsub_rn(float a, float b) { return add_rounded(a, -b); }
__device__ inline float __fmul_rn(float a, float b) { return multiply_rounded(a, b); }
__device__ inline float __fdiv_rn(float a, float b) { return glsl::exact_quotient(a, b); }
__device__ inline float __frcp_rn(float x) { return glsl::exact_quotient(1.0f, x); }
__device__ inline float __fsqrt_rn(float x) { return glsl::exact_sqrt(x); }
__device__ inline float __frsqrt_rn(float x) { return float(glsl::inversesqrt(double(x))); }
__device__ inline float __fmaf_rn(float a, float b, float c) { return glsl::fma(a, b, c); }
__device__ inline double __dadd_rn(double a, double b) { return add_rounded(a, b); }
__device__ inline double __dsub_rn(double a, double b) { return add_rounded(a, -b); }
__device__ inline double __dmul_rn(double a, double b) { return multiply_rounded(a, b); }
__device__ inline double __ddiv_rn(double a, double b) { return a / b; }
__device__ inline double __drcp_rn(double x) { return 1 / x; }
__device__ inline double __dsqrt_rn(double x) { return glsl::sqrt(x); }
__device__ inline double __fma_rn(double a, double b, double c) { return glsl::fma(a, b, c); }

#define TWINBENCH_BITS(name, To, From) \
  __device__ inline To name(From x) { return glsl::bits<To>(x); }
#define TWINBENCH_CAST(name, To, From) \
  __device__ inline To name(From x) { return glsl::cast<To>(x); }
#define TWINBENCH_ROUNDINGS(name, To, From)                                                                 \
  __device__ inline To name##_rz(From x) { return glsl::cast<To>(x); }                                      \
  __device__ inline To name##_rn(From x) { return glsl::cast<To>(glsl::roundEven(decltype(x + 1.0f)(x))); } \
  __device__ inline To name##_rd(From x) { return glsl::cast<To>(glsl::floor(decltype(x + 1.0f)(x))); }     \
  __device__ inline To name##_ru(From x) { return glsl::cast<To>(glsl::ceil(decltype(x + 1.0f)(x))); }

TWINBENCH_BITS(__float_as_int, int, float)
TWINBENCH_BITS(__float_as_uint, uint, float)
TWINBENCH_BITS(__int_as_float, float, int)
TWINBENCH_BITS(__uint_as_float, float, uint)
TWINBENCH_BITS(__double_as_longlong, long long, double)
TWINBENCH_BITS(__longlong_as_double, double, long long)
TWINBENCH_ROUNDINGS(__float2int, int, float)
TWINBENCH_ROUNDINGS(__float2uint, uint, float)
TWINBENCH_ROUNDINGS(__float2ll, long long, float)
TWINBENCH_ROUNDINGS(__float2ull, ulong, float)
TWINBENCH_ROUNDINGS(__double2int, int, double)
TWINBENCH_ROUNDINGS(__double2uint, uint, double)
TWINBENCH_ROUNDINGS(__double2ll, long long, double)
TWINBENCH_ROUNDINGS(__double2ull, ulong, double)
TWINBENCH_CAST(__int2float_rn, float, int)
TWINBENCH_CAST(__uint2float_rn, float, uint)
TWINBENCH_CAST(__ll2float_rn, float, long long)
TWINBENCH_CAST(__ull2float_rn, float, ulong)
TWINBENCH_CAST(__double2float_rn, float, double)
TWINBENCH_CAST(__int2double_rn, double, int)
TWINBENCH_CAST(__uint2double_rn, double, uint)
TWINBENCH_CAST(__ll2double_rn, double, long long)
TWINBENCH_CAST(__ull2double_rn, double, ulong)

__device__ inline int __double2hiint(double x) { return int(glsl::bits<long long>(x) >> 32); }
__device__ inline int __double2loint(double x) { return int(glsl::bits<long long>(x)); }
__device__ inline double __hiloint2double(int high, int low) {
  return glsl::bits<double>(ulong(high) << 32 | uint(low));
}

#define TWINBENCH_THROUGH_FLOAT(H, name, function) \
  __device__ inline H name(H x) { return H(function(float(x))); }
#define TWINBENCH_EACH(H, name, one) \
  __device__ inline two<H> name(two<H> x) { return glsl::vector(one(x.x), one(x.y)); }
#define TWINBENCH_ARITHMETIC(H, name, op)               \
  __device__ inline H name(H a, H b) { return a op b; } \
  __device__ inline two<H> name##2(two<H> a, two<H> b) { return a op b; }
#define TWINBENCH_COMPARISON(H, name, op)                            \
  __device__ inline bool name(H a, H b) { return a op b; }           \
  __device__ inline two<H> name##2(two<H> a, two<H> b) {             \
    return glsl::vector(H(float(a.x op b.x)), H(float(a.y op b.y))); \
  }
#define TWINBENCH_FUNCTION(H, name, function)   \
  TWINBENCH_THROUGH_FLOAT(H, h##name, function) \
  TWINBENCH_EACH(H, h2##name, h##name)

// `one` and `pair` are how the toolkit's names spell the type and two of it.
#define TWINBENCH_SMALL_FLOAT(H, one, pair)                                                                         \
  TWINBENCH_CAST(__##one##2float, float, H)                                                                         \
  TWINBENCH_CAST(__float2##one, H, float)                                                                           \
  TWINBENCH_CAST(__float2##one##_rn, H, float)                                                                      \
  TWINBENCH_CAST(__double2##one, H, double)                                                                         \
  TWINBENCH_CAST(__int2##one##_rn, H, int)                                                                          \
  TWINBENCH_CAST(__uint2##one##_rn, H, uint)                                                                        \
  TWINBENCH_CAST(__##pair##2float2, two<float>, two<H>)                                                             \
  TWINBENCH_CAST(__float22##pair##_rn, two<H>, two<float>)                                                          \
  TWINBENCH_ROUNDINGS(__##one##2int, int, H)                                                                        \
  TWINBENCH_BITS(__##one##_as_short, short, H)                                                                      \
  TWINBENCH_BITS(__##one##_as_ushort, unsigned short, H)                                                            \
  TWINBENCH_BITS(__short_as_##one, H, short)                                                                        \
  TWINBENCH_BITS(__ushort_as_##one, H, unsigned short)                                                              \
  TWINBENCH_ARITHMETIC(H, __hadd, +)                                                                                \
  TWINBENCH_ARITHMETIC(H, __hsub, -)                                                                                \
  TWINBENCH_ARITHMETIC(H, __hmul, *)                                                                                \
  TWINBENCH_COMPARISON(H, __heq, ==)                                                                                \
  TWINBENCH_COMPARISON(H, __hneu, !=)                                                                               \
  TWINBENCH_COMPARISON(H, __hlt, <)                                                                                 \
  TWINBENCH_COMPARISON(H, __hle, <=)                                                                                \
  TWINBENCH_COMPARISON(H, __hgt, >)                                                                                 \
  TWINBENCH_COMPARISON(H, __hge, >=)                                                                                \
  TWINBENCH_THROUGH_FLOAT(H, __habs, glsl::abs)                                                                     \
  TWINBENCH_EACH(H, __habs2, __habs)                                                                                \
  TWINBENCH_FUNCTION(H, exp, glsl::exp)                                                                             \
  TWINBENCH_FUNCTION(H, exp2, glsl::exp2)                                                                           \
  TWINBENCH_FUNCTION(H, log, glsl::log)                                                                             \
  TWINBENCH_FUNCTION(H, log2, glsl::log2)                                                                           \
  TWINBENCH_FUNCTION(H, sqrt, glsl::sqrt)                                                                           \
  TWINBENCH_FUNCTION(H, rsqrt, glsl::inversesqrt)                                                                   \
  TWINBENCH_FUNCTION(H, rcp, 1 /)                                                                                   \
  TWINBENCH_FUNCTION(H, sin, sinf)                                                                                  \
  TWINBENCH_FUNCTION(H, cos, cosf)                                                                                  \
  TWINBENCH_FUNCTION(H, tanh, tanhf)                                                                                \
  TWINBENCH_FUNCTION(H, floor, glsl::floor)                                                                         \
  TWINBENCH_FUNCTION(H, ceil, glsl::ceil)                                                                           \
  TWINBENCH_FUNCTION(H, trunc, glsl::trunc)                                                                         \
  TWINBENCH_FUNCTION(H, rint, glsl::roundEven)                                                                      \
  __device__ inline bool __hne(H a, H b) { return a < b || a > b; }                                                 \
  __device__ inline bool __hisnan(H x) { return glsl::isnan(float(x)); }                                            \
  __device__ inline int __hisinf(H x) { return glsl::isinf(float(x)) ? int(glsl::sign(float(x))) : 0; }             \
  __device__ inline H __hdiv(H a, H b) { return a / b; }                                                            \
  __device__ inline two<H> __h2div(two<H> a, two<H> b) { return a / b; }                                            \
  __device__ inline H __hneg(H x) { return -x; }                                                                    \
  __device__ inline two<H> __hneg2(two<H> x) { return -x; }                                                         \
  __device__ inline H __hmax(H a, H b) { return H(glsl::fmax(float(a), float(b))); }                                \
  __device__ inline H __hmin(H a, H b) { return H(glsl::fmin(float(a), float(b))); }                                \
  __device__ inline H __hfma(H a, H b, H c) { return H(float(a) * float(b) + float(c)); }                           \
  __device__ inline two<H> __hmax2(two<H> a, two<H> b) { return glsl::vector(__hmax(a.x, b.x), __hmax(a.y, b.y)); } \
  __device__ inline two<H> __hmin2(two<H> a, two<H> b) { return glsl::vector(__hmin(a.x, b.x), __hmin(a.y, b.y)); } \
  __device__ inline two<H> __hfma2(two<H> a, two<H> b, two<H> c) {                                                  \
    return __float22##pair##_rn(__##pair##2float2(a)*__##pair##2float2(b) + __##pair##2float2(c));                  \
  }                                                                                                                 \
  __device__ inline float __low2float(two<H> x) { return float(x.x); }                                              \
  __device__ inline float __high2float(two<H> x) { return float(x.y); }                                             \
  __device__ inline H __low2##one(two<H> x) { return x.x; }                                                         \
  __device__ inline H __high2##one(two<H> x) { return x.y; }                                                        \
  __device__ inline two<H> __low2##pair(two<H> x) { return glsl::vector<H>(x.x, x.x); }                             \
  __device__ inline two<H> __high2##pair(two<H> x) { return glsl::vector<H>(x.y, x.y); }                            \
  __device__ inline two<H> __lowhigh2highlow(two<H> x) { return glsl::vector<H>(x.y, x.x); }                        \
  __device__ inline two<H> __##one##2##pair(H x) { return glsl::vector(x, x); }                                     \
  __device__ inline two<H> __halves2##pair(H a, H b) { return glsl::vector(a, b); }                                 \
  __device__ inline two<H> __float2##pair##_rn(float x) { return __##one##2##pair(H(x)); }                          \
  __device__ inline two<H> __floats2##pair##_rn(float a, float b) { return glsl::vector(H(a), H(b)); }

TWINBENCH_SMALL_FLOAT(half, half, half2)
TWINBENCH_SMALL_FLOAT(bfloat, bfloat16, bfloat162)

}  // namespace twinbench_library
