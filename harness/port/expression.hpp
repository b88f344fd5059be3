// The arithmetic of a pair file: "ceil(n / 256)", and formulas over buffers such as "2 * x + y".
#pragma once

#include <functional>
#include <map>

#include "harness/port/scalar.hpp"
#include "harness/port/text.hpp"

namespace twinbench::port {

using Numbers = std::map<std::string, Number>;
using NamedArrays = std::map<std::string, const Array*>;  ///< Null for a buffer that holds nothing yet.

/// Every failure is a usage error that names the place and quotes the text.
class Expression {
 public:
  Expression(std::string text, std::string place);
  Expression(Number value, std::string place);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::string& place() const { return place_; }
  /// The sizes and buffers that it mentions.
  [[nodiscard]] Names names() const;

  /// An array's bare name means its first element.
  [[nodiscard]] Number evaluate(const Numbers& numbers, const NamedArrays& arrays = {}) const;
  /// Refuses a value that is not a whole number from `least` to `most`.
  [[nodiscard]] uint64_t count(const Numbers& numbers, uint64_t least = 0, uint64_t most = ~uint64_t{0}) const;
  /// The value's bits. Refuses a value that the type cannot hold.
  [[nodiscard]] uint64_t encode(Scalar type, const Numbers& numbers) const;
  /// Its value at each element. `i` is the element's number and `i0`, `i1`, ... are its coordinates; an array's bare
  /// name means its element `i`.
  [[nodiscard]] Array tabulate(Scalar type, const Shape& shape, const Numbers& numbers,
                               const NamedArrays& arrays) const;

  [[noreturn]] void refuse(const std::string& cause) const;

  struct Node;

 private:
  [[nodiscard]] uint64_t bits_of(Scalar type, Number value) const;

  std::string text_;
  std::string place_;
  std::shared_ptr<const Node> root_;
};

/// `text` with each "{expression}" replaced by its value.
std::string interpolate(const std::string& text, const Numbers& numbers, const std::string& place);

}  // namespace twinbench::port
