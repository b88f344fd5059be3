// Changing an array's element type, and spelling its elements.
#pragma once

#include <optional>
#include <string>

#include "harness/base/array.hpp"

namespace twinbench {

struct Conversion {
  Array array;
  uint64_t rounded = 0;            ///< How many values became the nearest float instead of themselves.
  std::optional<uint64_t> misfit;  ///< The first value out of range, or not whole. `array` is then incomplete.

  [[nodiscard]] bool exact() const { return rounded == 0 && !misfit; }
};

Conversion convert(const Array& array, Type type);

/// The shortest text that reads back as the same value of the array's type. A float never looks like an integer.
std::string spell_element(const Array& array, uint64_t index);

}  // namespace twinbench
