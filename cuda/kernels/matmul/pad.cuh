// Copies both matrices, or one, so that each row is whole 16-byte vectors, which end in zeros. An element has HALVES
// 16-bit halves. With WIDENS, each f16 becomes an f32. Removes: narrow loads from the kernels that multiply. Remains: a
// launch, and a copy of the matrices.
// Instances: <u32, 1|2|4, 0>
// Instances: <u32, 1, 1>
#include "common/pointers.cuh"
#include "params/matmul.h"

namespace kernels::matmul {

// Differs: a shader may not have 16-bit loads, so it reads two bytes.
__device__ inline uint half_at(const uint* source, uint64_t index) {
  return reinterpret_cast<const unsigned short*>(source)[index];
}

template <class T, uint HALVES, uint WIDENS>
__global__ void pad(const T* __restrict__ left, T* __restrict__ padded_left, const T* __restrict__ right,
                    T* __restrict__ padded_right, PadParams of_left, PadParams of_right) {
  // In whole numbers, since a device may flush subnormal halves when it converts them.
  const auto widened = [&](uint bits) -> uint {
    const uint magnitude = bits % 0x8000;
    const uint normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 0x70000000 : 0x38000000);
    return bits / 0x8000 << 31 | (magnitude < 0x400 ? __float_as_uint(float(magnitude) / 16777216.0f) : normal);
  };

  const auto pad_vector = [&](const T* source, T* target, PadParams p, uint64_t first) {
    const uint64_t row = first / p.pitch;
    const uint64_t row_start = row * p.columns;

    Vector<T> words;
#pragma unroll
    for (uint e = 0; e < 4; ++e) {
      const uint word = uint(first - row * p.pitch) + e;
      const uint column = WIDENS != 0 ? word : word * 2 / HALVES;
      words[e] = 0;
      if (HALVES != 1 && column < p.columns) words[e] = (source + (row_start * (HALVES / 2)))[word];
      if (HALVES == 1 && column < p.columns) words[e] = half_at(source, row_start + column);
      if (HALVES == 1 && WIDENS == 0 && column + 1 < p.columns)
        words[e] |= half_at(source, row_start + column + 1) << 16;
      if (WIDENS != 0) words[e] = widened(words[e]);
    }
    store_vector(target + first, 0, words);
  };

  // 1. A thread fills one vector from its row, as far as that goes.
  const uint64_t first = (uint64_t(group_index()) * MATMUL_THREADS + threadIdx.x) * 4;
  if (first < of_left.words) {
    pad_vector(left, padded_left, of_left, first);
  } else if (first - of_left.words < of_right.words) {
    pad_vector(right, padded_right, of_right, first - of_left.words);
  }
}

}  // namespace kernels::matmul
