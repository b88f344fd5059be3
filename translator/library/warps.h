// Barriers, shuffles and votes. Every thread of the workgroup takes part in each, and idle ones cast no vote, so a mask
// matters only to a vote's result.
#pragma once

#include <twinbench/glsl.h>

namespace twinbench_library {

__device__ inline uint block_threads() { return blockDim.x * blockDim.y * blockDim.z; }

__device__ inline void __syncthreads() { glsl::barrier(); }
__device__ inline void __syncwarp(uint) { glsl::warp_barrier(); }
__device__ inline int __syncthreads_count(int vote) { return glsl::count_threads(vote); }
__device__ inline int __syncthreads_or(int vote) { return glsl::count_threads(vote) != 0; }
__device__ inline int __syncthreads_and(int vote) { return glsl::count_threads(!vote) == 0; }

__device__ inline uint __activemask() { return glsl::ballot(true); }
__device__ inline uint __ballot_sync(uint mask, int vote) { return glsl::ballot(vote) & mask; }
__device__ inline int __any_sync(uint mask, int vote) { return (glsl::ballot(vote) & mask) != 0; }
__device__ inline int __all_sync(uint mask, int vote) { return (glsl::ballot(!vote) & mask) == 0; }

template <class T>
__device__ T shuffle_words(T value, uint lane) {
  uint words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof(T));
#pragma unroll
  for (uint i = 0; i < (sizeof(T) + 3) / 4; ++i) words[i] = glsl::shuffle(words[i], lane);
  __builtin_memcpy(&value, words, sizeof(T));
  return value;
}

template <class T>
__device__ T from_lane(T value, uint lane) {
  if constexpr (is_same<T, int> || is_same<T, uint> || is_same<T, float>) {
    return glsl::bits<T>(glsl::shuffle(glsl::bits<uint>(value), lane));
  } else {
    return shuffle_words(value, lane);
  }
}

// GLSL: a warp is in groups of `width` lanes, and `source` counts within one.
template <class T>
__device__ T shuffle_from(T value, int source, int width) {
  return from_lane(value, (lane_id() & -width) | (source & (width - 1)));
}

// GLSL: a shuffle from beyond the group of `width` lanes is undefined. CUDA's gives the lane its own value.
template <class T>
__device__ T shuffle_up(T value, uint delta, int width) {
  return from_lane(value, (lane_id() & (width - 1)) >= (delta & 31) ? lane_id() - (delta & 31) : lane_id());
}

// GLSL: a shuffle from beyond the group of `width` lanes is undefined. CUDA's gives the lane its own value.
template <class T>
__device__ T shuffle_down(T value, uint delta, int width) {
  return from_lane(value, (lane_id() & (width - 1)) + (delta & 31) < width ? lane_id() + (delta & 31) : lane_id());
}

// GLSL: a shuffle from beyond the group of `width` lanes is undefined. CUDA's gives the lane its own value.
template <class T>
__device__ T shuffle_xor(T value, int bits, int width) {
  const uint other = lane_id() ^ (bits & 31);
  return from_lane(value, width == 32 || other <= (lane_id() | (width - 1)) ? other : lane_id());
}

// GLSL: it has no match, so the lanes vote on each bit.
template <class T>
__device__ uint match_any(T value) {
  uint peers = glsl::ballot(true);
  for (uint bit = 0; bit < 8 * sizeof(T); ++bit) {
    const bool set = (value >> bit & 1) != 0;
    peers &= glsl::ballot(set) ^ (set ? 0 : ~0u);
  }
  return peers;
}

// GLSL: this combines the values of the lanes in `mask`, which every lane of the warp helps with.
template <class T, class Combine>
__device__ T reduce_lanes(uint mask, T value, Combine combine) {
  T total = from_lane(value, glsl::findLSB(mask) & 31);
  for (uint lane = 1; lane < 32; ++lane) {
    const T other = from_lane(value, lane);
    if ((mask >> lane & 1) != 0 && mask << (32 - lane) != 0) total = combine(total, other);
  }
  return total;
}

template <class T, class Combine>
__device__ T reduce_warp(uint mask, T value, Combine combine) {
  if (glsl::ballot(mask != ~0u) != 0) return reduce_lanes(mask, value, combine);
#pragma unroll
  for (uint distance = 16; distance > 0; distance /= 2) value = combine(value, from_lane(value, lane_id() ^ distance));
  return value;
}

#define TWINBENCH_OPERATOR(name, result)                  \
  template <class = void>                                 \
  struct name {                                           \
    template <class T>                                    \
    __device__ T operator()(const T a, const T b) const { \
      return result;                                      \
    }                                                     \
  };
TWINBENCH_OPERATOR(plus, a + b)
TWINBENCH_OPERATOR(less, b < a ? b : a)
TWINBENCH_OPERATOR(greater, a < b ? b : a)
TWINBENCH_OPERATOR(bit_and, a& b)
TWINBENCH_OPERATOR(bit_or, a | b)
TWINBENCH_OPERATOR(bit_xor, a ^ b)

#define TWINBENCH_SHUFFLES(T)                                                                                          \
  __device__ inline T __shfl_sync(uint, T value, int source, int width) { return shuffle_from(value, source, width); } \
  __device__ inline T __shfl_up_sync(uint, T value, uint delta, int width) { return shuffle_up(value, delta, width); } \
  __device__ inline T __shfl_down_sync(uint, T value, uint delta, int width) {                                         \
    return shuffle_down(value, delta, width);                                                                          \
  }                                                                                                                    \
  __device__ inline T __shfl_xor_sync(uint, T value, int bits, int width) { return shuffle_xor(value, bits, width); }
TWINBENCH_SHUFFLES(int)
TWINBENCH_SHUFFLES(uint)
TWINBENCH_SHUFFLES(long long)
TWINBENCH_SHUFFLES(ulong)
TWINBENCH_SHUFFLES(float)
TWINBENCH_SHUFFLES(double)
TWINBENCH_SHUFFLES(half)
TWINBENCH_SHUFFLES(bfloat)
TWINBENCH_SHUFFLES(two<half>)
TWINBENCH_SHUFFLES(two<bfloat>)

#define TWINBENCH_REDUCTION(name, T, Combine) \
  __device__ inline T __reduce_##name##_sync(uint mask, T value) { return reduce_warp(mask, value, Combine<>()); }
TWINBENCH_REDUCTION(add, int, plus)
TWINBENCH_REDUCTION(add, uint, plus)
TWINBENCH_REDUCTION(min, int, less)
TWINBENCH_REDUCTION(min, uint, less)
TWINBENCH_REDUCTION(max, int, greater)
TWINBENCH_REDUCTION(max, uint, greater)
TWINBENCH_REDUCTION(and, uint, bit_and)
TWINBENCH_REDUCTION(or, uint, bit_or)
TWINBENCH_REDUCTION(xor, uint, bit_xor)

__device__ inline uint __match32_any_sync(uint mask, uint value) { return match_any(value) & mask; }
__device__ inline uint __match64_any_sync(uint mask, ulong value) { return match_any(value) & mask; }

template <class T, class Combine>
__device__ T scan_lanes(T value, Combine combine, uint width) {
#pragma unroll
  for (uint distance = 1; distance < width; distance *= 2) {
    const T lower = shuffle_up(value, distance, width);
    if (lane_id() % width >= distance) value = combine(lower, value);
  }
  return value;
}

}  // namespace twinbench_library
