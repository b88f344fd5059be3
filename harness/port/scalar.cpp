#include "harness/port/scalar.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace twinbench::port {
namespace {

constexpr Scalar half{'f', 2};

uint64_t low_bytes(uint64_t bits, uint32_t bytes) {
  return bytes == 8 ? bits : bits & ((uint64_t{1} << 8 * bytes) - 1);
}

uint64_t half_bits(Number value) {
  if (std::isnan(value)) return 0x7e00;
  const uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  const Number size = std::abs(value);
  if (size >= 65520) return sign | 0x7c00;
  const int exponent = std::ilogb(std::max(size, half.least_normal()));
  // A significand that rounds up to 2048 carries into the exponent, as it should.
  return sign | ((uint64_t(exponent + 14) << 10) + uint64_t(std::nearbyint(std::ldexp(size, 10 - exponent))));
}

}  // namespace

std::string Scalar::name() const { return kind == 'b' ? "bool" : kind + std::to_string(8 * bytes); }

Type Scalar::widened() const {
  if (is_float()) return bytes == 8 ? Type::f64 : Type::f32;
  if (kind == 'i') return bytes == 8 ? Type::i64 : Type::i32;
  return bytes == 8 ? Type::u64 : Type::u32;
}

std::optional<uint64_t> Scalar::encode(Number value) const {
  if (*this == half) return half_bits(value);
  if (is_float()) return bytes == 4 ? std::bit_cast<uint32_t>(float(value)) : std::bit_cast<uint64_t>(double(value));
  const Number values = kind == 'b' ? 2 : Number(low_bytes(~uint64_t{0}, bytes)) + 1;
  const Number least = kind == 'i' ? -values / 2 : 0;
  if (value != std::floor(value) || value < least || value >= least + values) return {};
  return low_bytes(value < 0 ? uint64_t(int64_t(value)) : uint64_t(value), bytes);
}

bool Scalar::holds(Number value) const {
  const auto bits = encode(value);
  return bits && (!is_float() || std::isinf(value) || bits != encode(std::copysign(HUGE_VALL, value)));
}

uint64_t Scalar::widen(uint64_t bits) const {
  if (bytes >= 4 || kind == 'u') return bits;
  if (kind == 'i') return uint32_t(bytes == 1 ? int32_t{int8_t(bits)} : int32_t{int16_t(bits)});
  const uint64_t sign = (bits & 0x8000) << 16;
  const uint64_t exponent = (bits >> 10) & 31;
  const uint64_t fraction = bits & 1023;
  if (exponent == 0) return sign | std::bit_cast<uint32_t>(float(fraction) * 0x1p-24F);
  return sign | (exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13;
}

uint64_t Scalar::narrow(uint64_t bits) const {
  if (*this != half) return low_bytes(bits, bytes);
  const auto value = std::bit_cast<float>(uint32_t(bits));
  return std::isnan(value) ? (bits >> 16 & 0x8000) | 0x7c00 | (bits >> 13 & 1023) : half_bits(value);
}

Number Scalar::epsilon() const { return bytes == 2 ? 0x1p-10L : bytes == 4 ? 0x1p-23L : 0x1p-52L; }

Number Scalar::least_normal() const { return bytes == 2 ? 0x1p-14L : bytes == 4 ? 0x1p-126L : 0x1p-1022L; }

Number Scalar::ulp(Number value) const {
  return std::isfinite(value) ? std::ldexp(epsilon(), std::ilogb(std::max(std::abs(value), least_normal()))) : 0;
}

uint64_t bits_at(const Array& array, uint64_t index) {
  return size_of(array.type()) == 4 ? array.as<uint32_t>()[index] : array.as<uint64_t>()[index];
}

void set_bits(Array& array, uint64_t index, uint64_t bits) {
  if (size_of(array.type()) == 4) {
    array.as<uint32_t>()[index] = uint32_t(bits);
  } else {
    array.as<uint64_t>()[index] = bits;
  }
}

Number number_at(const Array& array, uint64_t index) {
  return with_type(array.type(), [&]<class T>(T) { return Number(array.as<T>()[index]); });
}

std::string spell(Number value) {
  if (value == std::floor(value) && std::abs(value) <= 0x1p64L) return fmt::format("{:.0f}", value);
  return fmt::format("{}", double(value));
}

void pack(Scalar type, const Array& array, std::span<std::byte> target) {
  if (type.bytes >= 4) {
    std::ranges::copy(array.bytes(), target.begin());
    return;
  }
  for (uint64_t i = 0; i < array.size(); ++i) {
    const uint64_t bits = type.narrow(bits_at(array, i));
    std::memcpy(&target[i * type.bytes], &bits, type.bytes);
  }
}

Array unpack(Scalar type, const Shape& shape, std::span<const std::byte> source) {
  if (type.bytes >= 4) return Array::copy_of(type.widened(), shape, source.first(element_count(shape) * type.bytes));
  Array array(type.widened(), shape);
  for (uint64_t i = 0; i < array.size(); ++i) {
    uint64_t bits = 0;
    std::memcpy(&bits, &source[i * type.bytes], type.bytes);
    set_bits(array, i, type.widen(bits));
  }
  return array;
}

}  // namespace twinbench::port
