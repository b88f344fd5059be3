// A product with few tiles cannot fill the GPU, so its depth is cut into slices. This adds up their products, in order.
// Removes: idle multiprocessors. Remains: a write and a read of each slice's product.
// Types: f32 f64
#version 460
#include "common/operators.glsl"
#include "common/pointers.glsl"
#include "params/matmul.h"

layout(local_size_x = MATMUL_THREADS) in;
layout(push_constant) uniform Arguments {
  Pointer parts, product;
  SliceParams p;
};

void main() {
  const uint64_t i = uint64_t(group_index()) * MATMUL_THREADS + gl_LocalInvocationID.x;
  if (i >= p.count) return;

  // 1. Add the slices, with a few loads in flight.
  T sum = 0;
  for (uint first = 0; first < p.slices; first += 4) {
    T x[4];
    [[unroll]] for (uint s = 0; s < 4; ++s) x[s] = load(advance(parts, min(first + s, p.slices - 1) * p.count + i), 0);
    [[unroll]] for (uint s = 0; s < 4; ++s) sum = plus(sum, first + s < p.slices ? x[s] : T(0));
  }
  store(advance(product, i), 0, sum);
}
