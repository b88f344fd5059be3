// One number, as people write it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "twinbench/types.hpp"

namespace twinbench::files {

struct Numeral {
  /// As `std::from_chars` takes it: "-1234.5e3". It points into the original text, or into the reader.
  std::string_view plain;
  bool integer = false;

  explicit operator bool() const { return !plain.empty(); }
};

/// Takes signs, exponents (Fortran's too), `nan` and `inf`, and thousands set apart by no-break spaces, apostrophes or
/// whichever of '.' and ',' is not the decimal mark.
class NumeralReader {
 public:
  /// False if `text` is not a number with that decimal mark. The result lasts until the next call.
  Numeral read(std::string_view text, char decimal);
  /// With either mark.
  bool is_number(std::string_view text) { return read(text, '.') || read(text, ','); }

 private:
  Numeral respell(std::string_view text, char decimal);

  std::string buffer_;
};

/// Whether text that is not a number was probably meant as one: "12x", "NA".
bool resembles_number(std::string_view text);

enum class Fit { held, rounded_integer, misfit };
/// Stores the nearest float, or the exact integer, at `element`.
Fit store(const Numeral& numeral, Type type, std::byte* element);

}  // namespace twinbench::files
