#include "harness/files/convert.hpp"

#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

namespace twinbench {
namespace {

// long double holds every value of all six types, so one comparison serves every pair of them.
static_assert(std::numeric_limits<long double>::digits >= 64);

template <class From, class To>
void convert_elements(std::span<const From> from, Conversion& result) {
  using Limits = std::numeric_limits<To>;
  const std::span<To> to = result.array.as<To>();
  for (uint64_t i = 0; i < from.size(); ++i) {
    const auto value = static_cast<long double>(from[i]);
    bool fits = false;
    if constexpr (std::is_floating_point_v<To>) {
      to[i] = static_cast<To>(from[i]);
      fits = std::isfinite(to[i]) || !std::isfinite(value);
      if (to[i] != value && !std::isnan(value)) ++result.rounded;
    } else if (value >= Limits::min() && value <= Limits::max()) {
      to[i] = static_cast<To>(from[i]);
      fits = to[i] == value;
    }
    if (!fits) {
      result.misfit = i;
      return;
    }
  }
}

}  // namespace

Conversion convert(const Array& array, Type type) {
  if (array.type() == type) return {array.clone()};
  Conversion result{Array(type, array.shape())};
  with_type(array.type(), [&]<class From>(From) {
    with_type(type, [&]<class To>(To) { convert_elements<From, To>(array.as<From>(), result); });
  });
  return result;
}

std::string spell_element(const Array& array, uint64_t index) {
  std::array<char, 32> buffer{};
  char* const end = with_type(array.type(), [&]<class T>(T) {
    return std::to_chars(buffer.data(), buffer.data() + buffer.size(), array.as<T>()[index]).ptr;
  });
  std::string text(buffer.data(), end);
  if (is_float(array.type()) && text.find_first_of(".en") == std::string::npos) text += ".0";
  return text;
}

}  // namespace twinbench
