// Elements of any storage type as numbers: reading, writing, converting and spelling them.
//
// A long double holds every value of every type exactly, so it serves between any two of them.
#pragma once

#include <optional>
#include <string>

#include "harness/base/array.hpp"

namespace twinbench {

/// The bits of one element, in the low bytes.
uint64_t element_bits(const Array& array, uint64_t index);
void set_element_bits(Array& array, uint64_t index, uint64_t bits);

long double decode_element(Type type, uint64_t bits);
/// The bits of `value`, rounded to nearest for a float. Nothing if it is out of range, or not whole for an integer.
std::optional<uint64_t> encode_element(Type type, long double value);
inline long double element_value(const Array& array, uint64_t index) {
  return decode_element(array.type(), element_bits(array, index));
}

/// From the bits of `type` to those of `widened(type)`. A NaN keeps its payload.
uint64_t widen_bits(Type type, uint64_t bits);

struct Conversion {
  Array array;
  uint64_t rounded = 0;            ///< How many values became the nearest float instead of themselves.
  std::optional<uint64_t> misfit;  ///< The first value out of range, or not whole. `array` is then incomplete.

  [[nodiscard]] bool exact() const { return rounded == 0 && !misfit; }
};

Conversion convert(const Array& array, Type type);

/// The shortest text that reads back as the same value of `widened(array.type())`. A float never looks like an integer.
std::string spell_element(const Array& array, uint64_t index);

}  // namespace twinbench
