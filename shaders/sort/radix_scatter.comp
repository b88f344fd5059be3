// The last part of a radix pass: each key moves to its digit's place, behind the earlier keys with that digit.
// Removes: comparisons. Remains: a pass for every four bits, and writes that scatter in short runs.
// Types: i32 u32 i64 u64 f32 f64
#version 460
#include "common/keys.glsl"
#include "params/ladders.h"

layout(local_size_x = LADDER_THREADS) in;
layout(binding = 0) readonly buffer Keys { T keys[]; };
layout(binding = 1) readonly buffer Values { uint values[]; };
layout(binding = 2) readonly buffer Offsets { uint offsets[]; };
layout(binding = 3) writeonly buffer MovedKeys { T moved_keys[]; };
layout(binding = 4) writeonly buffer MovedValues { uint moved_values[]; };
layout(push_constant) uniform Arguments { uint count; uint shift; uint value_words; };
const uint WORDS = LADDER_THREADS / 32;
shared uint holders[LADDER_DIGITS * WORDS];

void main() {
  const uint thread = gl_LocalInvocationID.x, i = group_index() * LADDER_THREADS + thread;
  const uint tiles = (count + LADDER_THREADS - 1) / LADDER_THREADS;

  // 1. For each digit, set a bit for every thread that holds it.
  if (thread < LADDER_DIGITS * WORDS) holders[thread] = 0;
  barrier();
  const T key = i < count ? keys[i] : T(0);
  const uint digit = uint(ordered(key) >> shift) % LADDER_DIGITS;
  const uint word = digit * WORDS + thread / 32, bit = 1u << thread % 32;
  atomicOr(holders[word], bit);
  barrier();
  if (i >= count) return;

  // 2. Count the earlier holders of this thread's digit. Going behind them keeps the sort stable.
  uint place = offsets[digit * tiles + group_index()] + bitCount(holders[word] & (bit - 1));
  for (uint w = digit * WORDS; w < word; ++w) place += bitCount(holders[w]);

  // 3. Move the key, and its value if it has one.
  moved_keys[place] = key;
  for (uint w = 0; w < value_words; ++w) moved_values[place * value_words + w] = values[i * value_words + w];
}
