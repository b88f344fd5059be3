// The arithmetic of a pair file: "ceil(n / 256)", and formulas over buffers such as "2 * x + y".
#pragma once

#include <functional>
#include <map>

#include "harness/port/elements.hpp"

namespace twinbench::port {

using Numbers = std::map<std::string, Number>;
using NamedArrays = std::map<std::string, const Array*>;  ///< Null for a buffer that holds nothing yet.

/// The most work in one formula, over all of its elements. A matrix product of 4096^3 stays within it.
inline constexpr double most_formula_operations = 0x1p40;

/// The names that an expression may use. The sums of all that are evaluated in one scope share a limit on their work.
struct Scope {
  Numbers numbers;
  double allowed_operations = 0x1p10;
  mutable double operations = 0;
};

/// Every failure is a usage error that names the place and quotes the text.
class Expression {
 public:
  Expression(std::string text, std::string place);
  Expression(Number value, std::string place);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::string& place() const { return place_; }
  /// The sizes and buffers that it mentions.
  [[nodiscard]] Names names() const;

  [[nodiscard]] Number evaluate(const Scope& scope) const;
  /// With a formula's limit on work. An array's bare name means its first element.
  [[nodiscard]] Number evaluate_over(const Numbers& numbers, const NamedArrays& arrays) const;
  /// Refuses a value that is not a whole number from `least` to `most`.
  [[nodiscard]] uint64_t count(const Scope& scope, uint64_t least = 0, uint64_t most = ~uint64_t{0}) const;
  /// The value's bits. Refuses a value that the type cannot hold.
  [[nodiscard]] uint64_t encode(Type type, const Scope& scope) const;
  /// Its value at each element. `i` is the element's number and `i0`, `i1`, ... are its coordinates; an array's bare
  /// name means its element `i`. With `strict`, an element is a NaN if finite operands give an infinity or a NaN
  /// anywhere on the way to it.
  [[nodiscard]] Array tabulate(Type type, const Shape& shape, const Numbers& numbers, const NamedArrays& arrays,
                               bool strict = false) const;
  /// The work of `tabulate`, estimated from a sample.
  [[nodiscard]] double operations(const Shape& shape, const Numbers& numbers, const NamedArrays& arrays) const;

  [[nodiscard]] bool has_number(Number value) const;
  [[nodiscard]] bool has_sum() const;
  /// Whether it only adds, multiplies, compares and chooses among short binary fractions, given that the names for
  /// which `is_short` holds stand for such.
  [[nodiscard]] bool needs_no_rounding(const std::function<bool(const std::string&)>& is_short) const;
  /// For each of its operations that round down or to nearest, and with `also_ceil` up, whether nothing is left over.
  [[nodiscard]] std::vector<bool> whole_roundings(const Numbers& numbers, bool also_ceil) const;

  [[noreturn]] void refuse(const std::string& cause) const;

  struct Node;

 private:
  [[nodiscard]] Number evaluate_part(const Node& node, const Numbers& numbers) const;

  std::string text_;
  std::string place_;
  std::shared_ptr<const Node> root_;
};

/// `text` with each "{expression}" replaced by its value.
std::string interpolate(std::string_view text, const Scope& scope, const std::string& place);
std::vector<Expression> interpolated_parts(std::string_view text, const std::string& place);

/// Whether it is whole, or has at most 8 significant bits.
bool is_short_fraction(Number value);

}  // namespace twinbench::port
