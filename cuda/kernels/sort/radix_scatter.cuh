// The last part of a radix pass: each key moves to its digit's place, behind the earlier keys with that digit.
// Removes: comparisons. Remains: a pass for every four bits, and writes that scatter in short runs.
// Instances: <i32|u32|i64|u64|f32|f64>
#include "common/keys.cuh"
#include "params/ladders.h"

namespace kernels::sort {

template <class T>
__global__ void radix_scatter(const T* keys, const uint* values, const uint* offsets, T* moved_keys, uint* moved_values,
                              uint count, uint shift, uint value_words) {
  constexpr uint WORDS = LADDER_THREADS / 32;
  __shared__ uint holders[LADDER_DIGITS * WORDS];
  const uint thread = threadIdx.x, i = group_index() * LADDER_THREADS + thread;
  const uint tiles = (count + LADDER_THREADS - 1) / LADDER_THREADS;

  // 1. For each digit, set a bit for every thread that holds it.
  if (thread < LADDER_DIGITS * WORDS) holders[thread] = 0;
  __syncthreads();
  const T key = i < count ? keys[i] : T(0);
  const uint digit = uint(ordered(key) >> shift) % LADDER_DIGITS;
  const uint word = digit * WORDS + thread / 32, bit = 1u << thread % 32;
  atomicOr(&holders[word], bit);
  __syncthreads();
  if (i >= count) return;

  // 2. Count the earlier holders of this thread's digit. Going behind them keeps the sort stable.
  uint place = offsets[digit * tiles + group_index()] + __popc(holders[word] & (bit - 1));
  for (uint w = digit * WORDS; w < word; ++w) place += __popc(holders[w]);

  // 3. Move the key, and its value if it has one.
  moved_keys[place] = key;
  for (uint w = 0; w < value_words; ++w) moved_values[place * value_words + w] = values[i * value_words + w];
}

}  // namespace kernels::sort
