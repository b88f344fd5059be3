// Integers and their bits, and the PTX instructions that have a translation.
#pragma once

#include <twinbench/exponentials.h>

namespace twinbench_library {

#define TWINBENCH_ORDER(T)                                      \
  __device__ inline T min(T a, T b) { return glsl::min(a, b); } \
  __device__ inline T max(T a, T b) { return glsl::max(a, b); }
TWINBENCH_ORDER(int)
TWINBENCH_ORDER(uint)
TWINBENCH_ORDER(long long)
TWINBENCH_ORDER(ulong)
#undef TWINBENCH_ORDER

__device__ inline uint umin(uint a, uint b) { return glsl::min(a, b); }
__device__ inline uint umax(uint a, uint b) { return glsl::max(a, b); }
__device__ inline long long llmin(long long a, long long b) { return glsl::min(a, b); }
__device__ inline long long llmax(long long a, long long b) { return glsl::max(a, b); }
__device__ inline ulong ullmin(ulong a, ulong b) { return glsl::min(a, b); }
__device__ inline ulong ullmax(ulong a, ulong b) { return glsl::max(a, b); }
__device__ inline int abs(int x) { return glsl::abs(x); }
__device__ inline long long abs(long long x) { return glsl::abs(x); }
__device__ inline long long labs(long long x) { return glsl::abs(x); }
__device__ inline long long llabs(long long x) { return glsl::abs(x); }

__device__ inline int __popc(uint x) { return glsl::bitCount(x); }
__device__ inline int __popcll(ulong x) { return glsl::bitCount(uint(x)) + glsl::bitCount(uint(x >> 32)); }
__device__ inline int __ffs(int x) { return glsl::findLSB(x) + 1; }
__device__ inline int __ffsll(long long x) {
  return int(x) != 0 ? __ffs(int(x)) : x != 0 ? 32 + __ffs(int(x >> 32)) : 0;
}
__device__ inline int __clz(int x) { return 31 - glsl::findMSB(uint(x)); }
__device__ inline int __clzll(long long x) { return x >> 32 != 0 ? __clz(int(x >> 32)) : 32 + __clz(int(x)); }
__device__ inline uint __brev(uint x) { return glsl::bitfieldReverse(x); }
__device__ inline ulong __brevll(ulong x) { return ulong(__brev(uint(x))) << 32 | __brev(uint(x >> 32)); }

// GLSL: this multiplies the low 24 bits, as CUDA's does.
__device__ inline int __mul24(int a, int b) { return (a << 8 >> 8) * (b << 8 >> 8); }

// GLSL: this multiplies the low 24 bits, as CUDA's does.
__device__ inline uint __umul24(uint a, uint b) { return (a & 0xffffff) * (b & 0xffffff); }

__device__ inline int __mulhi(int a, int b) { return int((long long)a * b >> 32); }
__device__ inline uint __umulhi(uint a, uint b) { return uint(ulong(a) * b >> 32); }
__device__ inline uint __sad(int a, int b, uint c) { return uint(glsl::max(a, b) - glsl::min(a, b)) + c; }
__device__ inline uint __usad(uint a, uint b, uint c) { return glsl::max(a, b) - glsl::min(a, b) + c; }
__device__ inline int __hadd(int a, int b) { return (a & b) + ((a ^ b) >> 1); }
__device__ inline uint __uhadd(uint a, uint b) { return (a & b) + ((a ^ b) >> 1); }
__device__ inline int __rhadd(int a, int b) { return (a | b) - ((a ^ b) >> 1); }
__device__ inline uint __urhadd(uint a, uint b) { return (a | b) - ((a ^ b) >> 1); }

__device__ inline ulong __umul64hi(ulong a, ulong b) {
  const ulong middle = (a >> 32) * uint(b) + (ulong(uint(a)) * uint(b) >> 32);
  return (a >> 32) * (b >> 32) + (middle >> 32) + ((uint(a) * (b >> 32) + uint(middle)) >> 32);
}

__device__ inline long long __mul64hi(long long a, long long b) {
  return __umul64hi(a, b) - (a < 0 ? b : 0) - (b < 0 ? a : 0);
}

__device__ inline uint __funnelshift_l(uint low, uint high, uint n) {
  return uint((ulong(high) << 32 | low) << (n & 31) >> 32);
}
__device__ inline uint __funnelshift_r(uint low, uint high, uint n) {
  return uint((ulong(high) << 32 | low) >> (n & 31));
}
__device__ inline uint __funnelshift_lc(uint low, uint high, uint n) {
  return n < 32 ? __funnelshift_l(low, high, n) : low;
}
__device__ inline uint __funnelshift_rc(uint low, uint high, uint n) {
  return n < 32 ? __funnelshift_r(low, high, n) : high;
}

__device__ inline uint __byte_perm(uint x, uint y, uint selector) {
  uint result = 0;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const uint chosen = selector >> 4 * i & 7;
    result |= ((chosen < 4 ? x : y) >> 8 * (chosen & 3) & 0xff) << 8 * i;
  }
  return result;
}

template <class T>
__device__ T dp4a(T a, T b, T sum) {
#pragma unroll
  for (int i = 0; i < 32; i += 8) sum += (a << i >> 24) * (b << i >> 24);
  return sum;
}

__device__ inline int __dp4a(int a, int b, int sum) { return dp4a(a, b, sum); }
__device__ inline uint __dp4a(uint a, uint b, uint sum) { return dp4a(a, b, sum); }

#define TWINBENCH_BYTEWISE(name, T, result)                                       \
  __device__ inline uint name(uint x, uint y) {                                   \
    uint bytes = 0;                                                               \
    _Pragma("unroll") for (int i = 0; i < 32; i += 8) {                           \
      const int a = int(T(x) << (24 - i) >> 24), b = int(T(y) << (24 - i) >> 24); \
      bytes |= uint((result)&0xff) << i;                                          \
    }                                                                             \
    return bytes;                                                                 \
  }
TWINBENCH_BYTEWISE(__vadd4, uint, a + b)
TWINBENCH_BYTEWISE(__vsub4, uint, a - b)
TWINBENCH_BYTEWISE(__vsubss4, int, glsl::clamp(a - b, -128, 127))
TWINBENCH_BYTEWISE(__vabsdiffu4, uint, glsl::abs(a - b))
TWINBENCH_BYTEWISE(__vcmpeq4, uint, a == b ? 0xff : 0)
TWINBENCH_BYTEWISE(__vcmpne4, uint, a != b ? 0xff : 0)
#undef TWINBENCH_BYTEWISE

// An instruction's name here is its opcode, and any special register that it reads, joined by underscores.
namespace ptx {

__device__ inline uint mov_b32(uint x) { return x; }
__device__ inline uint mov_u32(uint x) { return x; }
__device__ inline uint mov_u32_laneid() { return lane_id(); }
__device__ inline uint mov_u32_lanemask_eq() { return 1u << lane_id(); }
__device__ inline uint mov_u32_lanemask_lt() { return (1u << lane_id()) - 1; }
__device__ inline uint mov_u32_lanemask_le() { return (2u << lane_id()) - 1; }
__device__ inline uint mov_u32_lanemask_ge() { return ~0u << lane_id(); }
__device__ inline uint mov_u32_lanemask_gt() { return ~1u << lane_id(); }
__device__ inline uint add_u32(uint a, uint b) { return a + b; }
__device__ inline int add_s32(int a, int b) { return a + b; }
__device__ inline uint mul_hi_u32(uint a, uint b) { return __umulhi(a, b); }
__device__ inline uint popc_b32(uint x) { return __popc(x); }
__device__ inline uint brev_b32(uint x) { return __brev(x); }
__device__ inline uint bfind_u32(uint x) { return glsl::findMSB(x); }
__device__ inline uint bfe_u32(uint x, uint first, uint count) {
  return uint(ulong(x) >> glsl::min(first & 0xff, 32u) & ((1ull << glsl::min(count & 0xff, 32u)) - 1));
}
__device__ inline float ex2_approx_f32(float x) { return glsl::exp2(x); }
__device__ inline float ex2_approx_ftz_f32(float x) { return glsl::exp2(x); }
__device__ inline float lg2_approx_f32(float x) { return glsl::log2(x); }
__device__ inline float rcp_approx_f32(float x) { return 1 / x; }
__device__ inline float rcp_approx_ftz_f32(float x) { return 1 / x; }
__device__ inline float rsqrt_approx_f32(float x) { return glsl::inversesqrt(x); }
__device__ inline float sqrt_approx_f32(float x) { return glsl::sqrt(x); }
__device__ inline float tanh_approx_f32(float x) { return tanhf(x); }
__device__ inline float fma_rn_f32(float a, float b, float c) { return glsl::fma(a, b, c); }
__device__ inline void membar_gl() { glsl::memoryBarrier(); }
__device__ inline void membar_cta() { glsl::groupMemoryBarrier(); }

}  // namespace ptx
}  // namespace twinbench_library
