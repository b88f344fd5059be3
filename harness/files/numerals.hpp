// One number, as people write it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "twinbench/types.hpp"

namespace twinbench::files {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// `text` as `std::from_chars` takes it, or nothing if it is no number with the mark `decimal`. It may have a sign, an
/// exponent (Fortran's too), and thousands set apart by spaces, apostrophes or the other of '.' and ','.
std::string plain_number(std::string_view text, char decimal);
/// With either decimal mark.
bool is_number(std::string_view text);
/// What R, SQL or a spreadsheet writes in place of a number: "NA", "#DIV/0!".
bool is_missing_value(std::string_view text);
/// Whether text was probably meant as a value, though it may be no number: "12x", "$5", "NA", "".
bool may_be_value(std::string_view text);

/// From `out_of_range` on, nothing was stored.
enum class Parsed { stored, from_fraction, rounded_integer, out_of_range, not_whole, no_number };
/// Stores the nearest float, or the exact integer, at `element`. `from_fraction` is an integer written as "3.0".
Parsed store_number(std::string_view text, char decimal, Type type, std::byte* element);

}  // namespace twinbench::files
