// Comparing arrays: a result with its reference, and one route's result with another's.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "harness/base/array.hpp"

namespace twinbench {

using Arrays = std::vector<Array>;

/// The unsigned type that holds the bits of a 32- or 64-bit number.
template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

/// Fills outputs and scratch. It is a NaN in both float types, and never passes for an expected NaN.
inline constexpr uint32_t poison_word = 0xfff5a5c3;

/// How far a result may lie from its reference. It passes if any one allowance covers it.
/// Whatever the allowances, a NaN matches only a NaN, and an infinity only itself.
struct Tolerance {
  bool exact = true;    ///< Bit for bit. Otherwise the two zeros are equal, as are all NaNs, and the rest applies.
  uint64_t ulps = 0;    ///< Representable values between the two; for integers, their difference.
  double absolute = 0;  ///< The allowed error is absolute + relative * |expected| + each[i].
  double relative = 0;
  std::optional<Array> each;  ///< A bound for each element, of the result's own type.
  double flush = 0;           ///< The further error that flushing subnormals to zero could cause.
  /// In place of `each`, where few elements have a bound: their indices, ascending, and their bounds.
  std::vector<std::pair<uint64_t, double>> some;
};

/// The right answer for one output. Computed floats are worked out in higher precision, and rounded once.
struct Expected {
  Array values;
  Tolerance tolerance;
};

/// One wrong element.
struct Discrepancy {
  uint64_t index = 0;
  uint64_t actual_bits = 0;
  uint64_t expected_bits = 0;
  double error = 0;  ///< Infinite where one side is not finite.
  double allowed = 0;
};

struct Comparison {
  std::string name;  ///< Of the output.
  Type type = Type::u32;
  Shape shape;         ///< Of the expected array.
  std::string misfit;  ///< How the types or lengths differ, or empty. The elements that both have are still compared.
  uint64_t wrong = 0;
  uint64_t unwritten = 0;  ///< The wrong elements that still hold the poison.
  uint64_t flushed = 0;    ///< Elements that are right only because subnormals may be flushed.
  Discrepancy first;
  Discrepancy worst;

  [[nodiscard]] bool passed() const { return wrong == 0 && misfit.empty(); }
  /// "prefix: 3 of 1000 elements are wrong"
  [[nodiscard]] std::string summary() const;
  /// The summary, then a line each for the first and the worst element: coordinates, values and bits.
  [[nodiscard]] std::string report() const;
};

/// `may_flush` admits `tolerance.flush`: Vulkan may flush subnormals, and CUDA may not.
Comparison compare(std::string name, const Array& actual, const Array& expected, const Tolerance& tolerance,
                   bool may_flush = false);

/// How two routes' results differ.
struct Difference {
  uint64_t elements = 0;  ///< Whose bits differ.
  uint64_t ulps = 0;      ///< The largest distance; `incomparable` for a NaN against a number, or unequal lengths.

  static constexpr uint64_t incomparable = ~uint64_t{0};
  [[nodiscard]] bool identical() const { return elements == 0; }
  Difference operator+(const Difference& more) const { return {elements + more.elements, std::max(ulps, more.ulps)}; }
  /// "bit-identical", or "within 3 ULP"
  [[nodiscard]] std::string summary() const;
};

Difference difference(const Array& a, const Array& b);
Difference difference(const Arrays& a, const Arrays& b);

/// The steps from one representable value to the other. It is 0 between the two zeros, and between any two NaNs.
uint64_t ulp_distance(Type type, uint64_t a_bits, uint64_t b_bits);

/// The shortest text that reads back as the same value.
std::string format_element(Type type, uint64_t bits);

}  // namespace twinbench
