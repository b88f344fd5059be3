// GLSL's own functions, and those of helpers.glsl, as the rest of the library calls them. None has a body: a call
// becomes a call of that name in the shader.
#pragma once

#include <cfloat>
#include <climits>
#include <cstdint>

namespace twinbench_library {

using uint = unsigned;
using ulong = unsigned long long;
using half = _Float16;
using bfloat = __bf16;
template <class T>
using two = T __attribute__((ext_vector_type(2)));

namespace glsl {

// These five are the translator's own.
template <class To, class From>
__device__ To bits(From);
template <class To, class From>
__device__ To cast(From);
template <class T>
__device__ two<T> vector(T, T);
__device__ void refuse(const char* reason);
// Leaves a comment in its place.
__device__ void omit(const char* reason);

#define TWINBENCH_UNARY(name) \
  template <class T>          \
  __device__ T name(T);
#define TWINBENCH_BINARY(name) \
  template <class T>           \
  __device__ T name(T, T);
#define TWINBENCH_ATOMIC(name) \
  template <class T>           \
  __device__ T name(T&, T);

// clang-format off
TWINBENCH_UNARY(abs) TWINBENCH_UNARY(sign) TWINBENCH_UNARY(floor) TWINBENCH_UNARY(ceil) TWINBENCH_UNARY(trunc)
TWINBENCH_UNARY(roundEven) TWINBENCH_UNARY(round_away) TWINBENCH_UNARY(sqrt) TWINBENCH_UNARY(exact_sqrt)
TWINBENCH_UNARY(inversesqrt) TWINBENCH_UNARY(exp) TWINBENCH_UNARY(exp2) TWINBENCH_UNARY(log) TWINBENCH_UNARY(log2)
TWINBENCH_UNARY(sin) TWINBENCH_UNARY(cos) TWINBENCH_UNARY(tan) TWINBENCH_UNARY(cosh) TWINBENCH_UNARY(bitfieldReverse)
TWINBENCH_BINARY(min) TWINBENCH_BINARY(max) TWINBENCH_BINARY(fmin) TWINBENCH_BINARY(fmax)
TWINBENCH_BINARY(exact_quotient)
TWINBENCH_ATOMIC(atomicAdd) TWINBENCH_ATOMIC(atomicMin) TWINBENCH_ATOMIC(atomicMax) TWINBENCH_ATOMIC(atomicAnd)
TWINBENCH_ATOMIC(atomicOr) TWINBENCH_ATOMIC(atomicXor) TWINBENCH_ATOMIC(atomicExchange)
// clang-format on

#undef TWINBENCH_UNARY
#undef TWINBENCH_BINARY
#undef TWINBENCH_ATOMIC

                                template <class T>
                                __device__ T atomicCompSwap(T&, T, T);
template <class T>
__device__ T fma(T, T, T);
template <class T>
__device__ T clamp(T, T, T);
template <class T>
__device__ bool isnan(T);
template <class T>
__device__ bool isinf(T);
template <class T>
__device__ int findMSB(T);
__device__ int findLSB(uint);
__device__ int bitCount(uint);

__device__ uint gl_LocalInvocationIndex();
__device__ ulong clockARB();
__device__ void barrier();
__device__ void memoryBarrier();
__device__ void groupMemoryBarrier();
__device__ void warp_barrier();
__device__ uint count_threads(bool vote);
__device__ uint shuffle(uint value, uint lane);
__device__ uint ballot(bool vote);

}  // namespace glsl

template <class A, class B>
inline constexpr bool is_same = __is_same(A, B);

__device__ inline uint lane_id() { return glsl::gl_LocalInvocationIndex() % 32; }

}  // namespace twinbench_library
