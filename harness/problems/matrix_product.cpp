#include "harness/problems/matrix_product.hpp"

#include <cstring>

#include "harness/base/parallel.hpp"
#include "harness/problems/toolkit.hpp"

namespace twinbench {
namespace {

// A core takes a square of the product, and its operands a strip at a time. The registers hold a patch of the square.
constexpr uint64_t square_side = 128;
constexpr uint64_t strip_depth = 256;
constexpr uint64_t patch_rows = 4;
constexpr uint64_t patch_columns = 8;

/// `left` has `patch_rows` numbers for each k, and `right` has `patch_columns`.
void add_patch(const long double* left, const long double* right, uint64_t depth, long double* sums) {
  for (uint64_t s = 0; s < patch_rows * patch_columns; ++s) {
    long double sum = 0;
    for (uint64_t k = 0; k < depth; ++k)
      sum += left[k * patch_rows + s / patch_columns] * right[k * patch_columns + s % patch_columns];
    sums[s] += sum;
  }
}

[[gnu::always_inline]] inline void add_patch_in_vectors(const double* left, const double* right, uint64_t depth,
                                                        double* sums) {
  using Four [[gnu::vector_size(32)]] = double;
  Four parts[2 * patch_rows] = {};  // NOLINT(*-c-arrays): a template argument would lose the attribute
  for (uint64_t k = 0; k < depth; ++k) {
#pragma GCC unroll 8
    for (uint64_t s = 0; s < 2 * patch_rows; ++s) {
      Four across;
      std::memcpy(&across, right + k * patch_columns + s % 2 * 4, sizeof across);
      parts[s] += left[k * patch_rows + s / 2] * across;
    }
  }
#pragma GCC unroll 32
  for (uint64_t s = 0; s < patch_rows * patch_columns; ++s) sums[s] += parts[s / 4][s % 4];
}

#ifdef __x86_64__
[[gnu::target("avx2,fma")]] void add_patch_with_avx2(const double* left, const double* right, uint64_t depth,
                                                     double* sums) {
  add_patch_in_vectors(left, right, depth, sums);
}
#endif

void add_patch(const double* left, const double* right, uint64_t depth, double* sums) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return add_patch_with_avx2(left, right, depth, sums);
#endif
  add_patch_in_vectors(left, right, depth, sums);
}

/// A strip of a matrix, in the order in which `add_patch` reads it: `width` lines side by side, then the next `width`.
template <class T>
struct Strip {
  const T* matrix;
  uint64_t line_stride;
  uint64_t depth_stride;
  uint64_t width;
  bool magnitudes;
  std::vector<Wide<T>> packed;

  void pack(uint64_t first_line, uint64_t lines, uint64_t first_k, uint64_t depth) {
    packed.assign(round_up(lines, width) * depth, 0);
    for (uint64_t first = 0; first < lines; first += width) {
      for (uint64_t k = 0; k < depth; ++k) {
        const T* from = matrix + (first_line + first) * line_stride + (first_k + k) * depth_stride;
        Wide<T>* to = &packed[first * depth + k * width];
        for (uint64_t i = 0; i < std::min(width, lines - first); ++i)
          to[i] = magnitudes ? std::abs(from[i * line_stride]) : from[i * line_stride];
      }
    }
  }
};

}  // namespace

Array matrix_product(const Array& left, const Array& right, bool magnitudes, double factor) {
  const uint64_t rows = left.shape()[0];
  const uint64_t depth = left.shape()[1];
  const uint64_t columns = right.shape()[1];
  const uint64_t across = ceil_div(columns, square_side);
  Array product(left.type(), {rows, columns});
  with_float_type(left.type(), [&]<class T>(T) {
    const auto make_square = [&](uint64_t number) {
      const uint64_t top = number / across * square_side;
      const uint64_t side = number % across * square_side;
      const uint64_t height = std::min(square_side, rows - top);
      const uint64_t width = std::min(square_side, columns - side);
      const uint64_t padded = round_up(width, patch_columns);
      const auto patch_at = [&](uint64_t r, uint64_t c) { return r * padded + c * patch_rows; };
      Strip<T> lefts{left.as<T>().data(), depth, 1, patch_rows, magnitudes};
      Strip<T> rights{right.as<T>().data(), 1, columns, patch_columns, magnitudes};
      std::vector<Wide<T>> sums(round_up(height, patch_rows) * padded);
      for (uint64_t first = 0; first < depth; first += strip_depth) {
        const uint64_t terms = std::min(strip_depth, depth - first);
        lefts.pack(top, height, first, terms);
        rights.pack(side, width, first, terms);
        for (uint64_t c = 0; c < width; c += patch_columns) {
          for (uint64_t r = 0; r < height; r += patch_rows)
            add_patch(&lefts.packed[r * terms], &rights.packed[c * terms], terms, &sums[patch_at(r, c)]);
        }
      }
      for (uint64_t r = 0; r < height; ++r) {
        for (uint64_t c = 0; c < width; ++c) {
          const uint64_t patch = patch_at(r - r % patch_rows, c - c % patch_columns);
          product.as<T>()[(top + r) * columns + side + c] =
              T(factor * sums[patch + r % patch_rows * patch_columns + c % patch_columns]);
        }
      }
    };
    parallel_each(ceil_div(rows, square_side) * across, make_square, 1);
  });
  return product;
}

}  // namespace twinbench
