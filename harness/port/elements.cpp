#include "harness/port/elements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace twinbench::port {

std::string spell(Number value) {
  if (value == std::floor(value) && std::abs(value) <= 0x1p64L) return fmt::format("{:.0f}", value);
  return fmt::format("{}", double(value));
}

Number epsilon(Type type) {
  if (type == Type::bf16) return 0x1p-7L;
  return type == Type::f16 ? 0x1p-10L : type == Type::f32 ? 0x1p-23L : 0x1p-52L;
}

Number least_normal(Type type) { return type == Type::f16 ? 0x1p-14L : type == Type::f64 ? 0x1p-1022L : 0x1p-126L; }

Number ulp_at(Type type, Number value) {
  return std::isfinite(value) ? std::ldexp(epsilon(type), std::ilogb(std::max(std::abs(value), least_normal(type))))
                              : 0;
}

bool store_element(Array& array, uint64_t index, Type type, Number value) {
  std::optional<uint64_t> bits = encode_element(type, value);
  if (!bits && is_float(type)) bits = encode_element(type, std::copysign(HUGE_VALL, value));
  if (bits) set_element_bits(array, index, widen_bits(type, *bits));
  return bits.has_value();
}

void pack(Type type, const Array& array, std::span<std::byte> target) {
  if (size_of(type) >= 4) {
    std::ranges::copy(array.bytes(), target.begin());
    return;
  }
  for (uint64_t i = 0; i < array.size(); ++i) {
    uint32_t bits = array.as<uint32_t>()[i];
    if (is_float(type)) {
      const float value = array.as<float>()[i];
      const uint32_t nan = type == Type::bf16 ? bits >> 16 : (bits >> 16 & 0x8000) | 0x7c00 | (bits >> 13 & 1023);
      bits = std::isnan(value) ? nan : encode_float16(type, value);
    }
    std::memcpy(&target[i * size_of(type)], &bits, size_of(type));
  }
}

Array unpack(Type type, const Shape& shape, std::span<const std::byte> source) {
  if (size_of(type) >= 4) return Array::copy_of(type, shape, source.first(element_count(shape) * size_of(type)));
  Array array(widened(type), shape);
  for (uint64_t i = 0; i < array.size(); ++i) {
    uint64_t bits = 0;
    std::memcpy(&bits, &source[i * size_of(type)], size_of(type));
    set_element_bits(array, i, widen_bits(type, bits));
  }
  return array;
}

void sort_elements(Array& array) {
  array.reshape({array.size()});
  with_type(array.type(), [&]<class T>(T) {
    const auto elements = array.as<T>();
    const auto numbers = std::partition(elements.begin(), elements.end(), [](T x) { return !std::isnan(x); });
    std::sort(elements.begin(), numbers,
              [](T a, T b) { return a < b || (a == b && std::signbit(a) && !std::signbit(b)); });
    const auto first = size_t(numbers - elements.begin());
    std::ranges::sort(array.as<std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>().subspan(first));
  });
}

}  // namespace twinbench::port
