#include "harness/base/convert.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

namespace twinbench {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64 && std::endian::native == std::endian::little);

/// Stores `value` as `T`, one of the six compute types. False if it is out of range, or not whole for an integer.
template <class From, class T>
bool cast_element(From value, T& element) {
  const auto exact = static_cast<long double>(value);
  if constexpr (!std::is_floating_point_v<T>) {
    if (!(exact >= std::numeric_limits<T>::min() && exact <= std::numeric_limits<T>::max())) return false;
  }
  element = static_cast<T>(value);
  return std::is_floating_point_v<T> ? std::isfinite(element) || !std::isfinite(value) : element == exact;
}

}  // namespace

uint64_t element_bits(const Array& array, uint64_t index) {
  uint64_t bits = 0;
  std::memcpy(&bits, &array.bytes()[index * size_of(array.type())], size_of(array.type()));
  return bits;
}

void set_element_bits(Array& array, uint64_t index, uint64_t bits) {
  std::memcpy(&array.bytes()[index * size_of(array.type())], &bits, size_of(array.type()));
}

uint64_t widen_bits(Type type, uint64_t bits) {
  if (type == Type::boolean) return bits != 0 ? 1 : 0;
  if (type == Type::i8) return uint32_t(int32_t{int8_t(bits)});
  if (type == Type::i16) return uint32_t(int32_t{int16_t(bits)});
  if (type == Type::f16 || type == Type::bf16) return std::bit_cast<uint32_t>(decode_float16(type, uint16_t(bits)));
  return bits;
}

long double decode_element(Type type, uint64_t bits) {
  return with_type(widened(type), [wide = widen_bits(type, bits)](auto value) {
    std::memcpy(&value, &wide, sizeof value);
    return static_cast<long double>(value);
  });
}

std::optional<uint64_t> encode_element(Type type, long double value) {
  if (type == Type::f16 || type == Type::bf16) {
    const uint16_t bits = encode_float16(type, value);
    if (std::isinf(decode_float16(type, bits)) && !std::isinf(value)) return std::nullopt;
    return bits;
  }
  uint64_t bits = 0;
  const bool fits = with_type(widened(type), [&](auto element) {
    const bool cast = cast_element(value, element);
    std::memcpy(&bits, &element, std::min<size_t>(size_of(type), sizeof element));
    return cast;
  });
  return fits && (size_of(type) >= 4 || decode_element(type, bits) == value) ? std::optional(bits) : std::nullopt;
}

Conversion convert(const Array& array, Type type) {
  if (array.type() == type) return {array.clone()};
  Conversion result{Array(type, array.shape())};
  const auto convert_each = [&](auto convert_one) {
    for (uint64_t i = 0; i < array.size() && !result.misfit; ++i) {
      if (!convert_one(i)) result.misfit = i;
    }
  };
  if (size_of(array.type()) < 4 || size_of(type) < 4) {
    convert_each([&](uint64_t i) {
      const long double value = element_value(array, i);
      const std::optional<uint64_t> bits = encode_element(type, value);
      set_element_bits(result.array, i, bits.value_or(0));
      if (bits && decode_element(type, *bits) != value && !std::isnan(value)) ++result.rounded;
      return bits.has_value();
    });
    return result;
  }
  // Arrays of the compute types run to gigabytes, so each pair of them has a loop of its own.
  with_type(array.type(), [&]<class From>(From) {
    with_type(type, [&]<class To>(To) {
      convert_each([&, from = array.as<From>(), to = result.array.as<To>()](uint64_t i) {
        if (!cast_element(from[i], to[i])) return false;
        if (to[i] != static_cast<long double>(from[i]) && !std::isnan(from[i])) ++result.rounded;
        return true;
      });
    });
  });
  return result;
}

std::string spell_element(const Array& array, uint64_t index) {
  std::array<char, 32> buffer{};
  const uint64_t bits = widen_bits(array.type(), element_bits(array, index));
  char* const end = with_type(widened(array.type()), [&](auto value) {
    std::memcpy(&value, &bits, sizeof value);
    return std::to_chars(buffer.data(), buffer.data() + buffer.size(), value).ptr;
  });
  std::string text(buffer.data(), end);
  if (is_float(array.type()) && text.find_first_of(".en") == std::string::npos) text += ".0";
  return text;
}

}  // namespace twinbench
