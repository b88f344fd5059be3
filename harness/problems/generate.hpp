// Seeded input data. An element depends only on the seed and its index, so any number of cores makes the same array.
#pragma once

#include <array>
#include <string_view>

#include "harness/base/array.hpp"

namespace twinbench {

enum class Distribution {
  uniform,
  narrow,    ///< Whole numbers below a quarter of the count, so most occur several times.
  sorted,    ///< Ascending, over the range of `uniform`.
  reversed,  ///< Descending.
  equal,     ///< One value throughout. For floats it is 1, so that sums are exact.
  skewed,    ///< A few values make up most of the array.
  special,   ///< Uniform, strewn with the type's extremes, and for floats both zeros, subnormals, infinities and NaNs.
};

inline constexpr std::array all_distributions{Distribution::uniform,  Distribution::narrow, Distribution::sorted,
                                              Distribution::reversed, Distribution::equal,  Distribution::skewed,
                                              Distribution::special};

std::string_view name(Distribution distribution);
/// Throws a usage error that lists the valid names.
Distribution parse_distribution(std::string_view text);

/// What `--input` and `--seed` choose.
struct Input {
  Distribution distribution = Distribution::uniform;
  uint64_t seed = 1;

  /// The same distribution with unrelated numbers, for a problem's further arrays.
  [[nodiscard]] Input stream(uint64_t number) const;
};

/// What floats are for, which decides their range. Integers always span their type.
enum class Use {
  keys,   ///< Compared or moved: both signs, up to 2^20.
  terms,  ///< Added up: positive and about 1, so that no term can hide in the error bound of a sum.
};

/// 64 well-mixed bits: number `index` of the sequence that `seed` names (SplitMix64).
constexpr uint64_t random_bits(uint64_t seed, uint64_t index) {
  uint64_t bits = seed * 0xd1342543de82ef95 + (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// The top 53 of `bits` as a number in [0, 1).
constexpr double unit_interval(uint64_t bits) { return double(int64_t(bits >> 11)) * 0x1p-53; }

Array generate_array(Type type, const Shape& shape, Input input, Use use);
/// Integers in [0, bound), such as indices or bin numbers. `special` favours the two ends.
Array generate_below(Type type, const Shape& shape, Input input, uint64_t bound);

}  // namespace twinbench
