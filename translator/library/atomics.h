// Atomics and fences. Every scope is the device's.
#pragma once

#include <twinbench/glsl.h>

namespace twinbench_library {

// GLSL: not every device adds this type atomically, so it swaps in a sum until no other thread has come between.
template <class T, class Word>
__device__ T atomic_add_by_swapping(Word* target, T value) {
  Word seen = *target, assumed;
  do {
    assumed = seen;
    const T sum = __builtin_bit_cast(T, assumed) + value;
    seen = glsl::atomicCompSwap(*target, assumed, __builtin_bit_cast(Word, sum));
  } while (seen != assumed);
  return __builtin_bit_cast(T, seen);
}

// GLSL: it has no atomics of 16 bits, so this swaps the whole word.
template <class T>
__device__ T atomic_add_to_half_word(uint* word, uint shift, T value) {
  uint seen = *word, assumed;
  do {
    assumed = seen;
    const T sum = glsl::bits<T>(uint16_t(assumed >> shift)) + value;
    seen = glsl::atomicCompSwap(*word, assumed,
                                (assumed & ~(0xffffu << shift)) | uint(glsl::bits<uint16_t>(sum)) << shift);
  } while (seen != assumed);
  return glsl::bits<T>(uint16_t(seen >> shift));
}

// GLSL: it has no atomic that wraps.
__device__ inline uint atomic_count(uint* target, uint last, bool up) {
  if (last == ~0u) return glsl::atomicAdd(*target, up ? 1u : ~0u);
  uint seen = *target, assumed;
  do {
    assumed = seen;
    const uint next = up ? (assumed >= last ? 0 : assumed + 1) : assumed == 0 || assumed > last ? last : assumed - 1;
    seen = glsl::atomicCompSwap(*target, assumed, next);
  } while (seen != assumed);
  return seen;
}

#define TWINBENCH_SCOPES(name, T, parameters, result)            \
  __device__ inline T name parameters { return result; }         \
  __device__ inline T name##_block parameters { return result; } \
  __device__ inline T name##_system parameters { return result; }
#define TWINBENCH_UPDATE(name, T, result) TWINBENCH_SCOPES(name, T, (T * target, T value), result)
#define TWINBENCH_INTEGER_ATOMICS(T)                                    \
  TWINBENCH_UPDATE(atomicAdd, T, glsl::atomicAdd(*target, value))       \
  TWINBENCH_UPDATE(atomicSub, T, glsl::atomicAdd(*target, -value))      \
  TWINBENCH_UPDATE(atomicMin, T, glsl::atomicMin(*target, value))       \
  TWINBENCH_UPDATE(atomicMax, T, glsl::atomicMax(*target, value))       \
  TWINBENCH_UPDATE(atomicAnd, T, glsl::atomicAnd(*target, value))       \
  TWINBENCH_UPDATE(atomicOr, T, glsl::atomicOr(*target, value))         \
  TWINBENCH_UPDATE(atomicXor, T, glsl::atomicXor(*target, value))       \
  TWINBENCH_UPDATE(atomicExch, T, glsl::atomicExchange(*target, value)) \
  TWINBENCH_SCOPES(atomicCAS, T, (T * target, T expected, T value), glsl::atomicCompSwap(*target, expected, value))
#define TWINBENCH_SMALL_ATOMICS(H)                                                  \
  TWINBENCH_UPDATE(atomicAdd, two<H>, atomic_add_by_swapping((uint*)target, value)) \
  TWINBENCH_UPDATE(                                                                 \
      atomicAdd, H,                                                                 \
      atomic_add_to_half_word((uint*)(target - uint(ulong(target) & 2) / 2), uint(ulong(target) & 2) * 8, value))

TWINBENCH_INTEGER_ATOMICS(int)
TWINBENCH_INTEGER_ATOMICS(uint)
TWINBENCH_INTEGER_ATOMICS(long long)
TWINBENCH_INTEGER_ATOMICS(ulong)
TWINBENCH_SMALL_ATOMICS(half)
TWINBENCH_SMALL_ATOMICS(bfloat)
TWINBENCH_UPDATE(atomicAdd, float, glsl::atomicAdd(*target, value))
TWINBENCH_UPDATE(atomicAdd, double, atomic_add_by_swapping((ulong*)target, value))
TWINBENCH_UPDATE(atomicExch, float, glsl::bits<float>(glsl::atomicExchange(*(uint*)target, glsl::bits<uint>(value))))
TWINBENCH_UPDATE(atomicInc, uint, atomic_count(target, value, true))
TWINBENCH_UPDATE(atomicDec, uint, atomic_count(target, value, false))

__device__ inline void __threadfence() { glsl::memoryBarrier(); }
__device__ inline void __threadfence_system() { glsl::memoryBarrier(); }
__device__ inline void __threadfence_block() { glsl::groupMemoryBarrier(); }
__device__ inline void __trap() { glsl::omit("a shader cannot trap"); }
__device__ inline void __brkpt() { glsl::omit("a shader has no breakpoints"); }
__device__ inline long long clock() { return glsl::clockARB(); }
__device__ inline long long clock64() { return glsl::clockARB(); }

}  // namespace twinbench_library
