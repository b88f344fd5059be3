#include "simulator/machine/floats.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace twinbench::sim {

double decode_float(uint64_t bits, Scalar type) {
  if (type == Scalar::f64) return std::bit_cast<double>(bits);
  if (type == Scalar::f32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (type == Scalar::bf16) return std::bit_cast<float>(static_cast<uint32_t>(bits << 16));
  const uint64_t exponent = (bits >> 10) & 31;
  const uint64_t fraction = bits & 1023;
  const double magnitude =
      exponent == 0 ? static_cast<double>(fraction) * 0x1p-24
                    : std::bit_cast<double>((exponent == 31 ? 2047 : exponent + 1008) << 52 | fraction << 42);
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

uint64_t round_to_float(bool negative, uint64_t magnitude, int exponent, Scalar type, Rounding rounding) {
  const uint64_t sign = negative ? sign_bit(type) : 0;
  if (magnitude == 0) return sign;
  const auto fraction = static_cast<int>(fraction_bits(type));
  const auto bias = static_cast<int>(infinity_bits(type) >> (fraction + 1));
  const bool outwards = rounding == (negative ? Rounding::down : Rounding::up);
  const int leading = std::max(exponent + 63 - std::countl_zero(magnitude), 1 - bias);
  if (leading > bias) return sign | (infinity_bits(type) - (outwards || rounding == Rounding::nearest_even ? 0 : 1));

  const int dropped = leading - fraction - exponent;
  uint64_t kept = dropped <= 0 ? magnitude << -dropped : dropped < 64 ? magnitude >> dropped : 0;
  if (dropped > 0) {
    const uint64_t rest = magnitude & low_bits(dropped);
    if (rounding != Rounding::nearest_even) {
      kept += outwards && rest != 0 ? 1 : 0;
    } else if (dropped <= 64) {
      const uint64_t half = uint64_t{1} << (dropped - 1);
      kept += rest > half || (rest == half && (kept & 1) != 0) ? 1 : 0;
    }
  }
  // The leading one adds 1 to the exponent, and so does a carry out of the fraction.
  return sign | ((static_cast<uint64_t>(leading + bias - 1) << fraction) + kept);
}

uint64_t encode_float(double value, Scalar type, Rounding rounding) {
  const auto bits = std::bit_cast<uint64_t>(value);
  if (type == Scalar::f64) return bits;
  if (std::isnan(value)) return sign_bit(type) - 1;
  if (std::isinf(value)) return infinity_bits(type) | (value < 0 ? sign_bit(type) : 0);
  const auto exponent = static_cast<int>((bits >> 52) & 2047);
  const uint64_t magnitude = (bits & low_bits(52)) | (exponent != 0 ? uint64_t{1} << 52 : 0);
  return round_to_float(std::signbit(value), magnitude, std::max(exponent, 1) - 1075, type, rounding);
}

}  // namespace twinbench::sim
