// Scatter, a thread a value, each adding atomically in global memory.
// Remains: repeated indices go one at a time, and floats are added in another order on every run.
// Types: u32 u64 f32 f64
#version 460
#include "common/indices.glsl"

layout(local_size_x = INDEXED_THREADS) in;
layout(binding = 0) readonly buffer Values { T values[]; };
layout(binding = 1) readonly buffer Indices { uint indices[]; };
layout(binding = 2) buffer Result { Bits result[]; };
layout(binding = 3) buffer Refused { uint refused[]; };
layout(push_constant) uniform Arguments { IndexedParams p; };

void main() {
  const uint i = group_index() * INDEXED_THREADS + gl_LocalInvocationID.x;
  if (i >= p.count) return;

  // 1. Read the index, and report one that is out of range.
  const uint64_t index = INDEX_WORDS == 1 ? indices[i] : join(indices[2 * i], indices[2 * i + 1]);
  if (index >= p.limit) {
    atomicOr(refused[0], 1);
    return;
  }

  // 2. Add. Core Vulkan has no float atomics, and CUDA's flush subnormals, so a float takes the sum out, adds to it and
  // puts it back, then carries on with whatever that displaced. Unlike compare-and-swap, no addition is ever wasted.
#if IS_FLOAT
  // Differs: the exchange is of bits, and the preprocessor chooses the type.
  Bits carried = to_bits(values[i]);
  while (carried != 0) {
    // Differs: as above.
    const T sum = from_bits(atomicExchange(result[uint(index)], Bits(0))) + from_bits(carried);
    carried = atomicExchange(result[uint(index)], to_bits(sum));
  }
#else
  atomicAdd(result[uint(index)], values[i]);
#endif
}
