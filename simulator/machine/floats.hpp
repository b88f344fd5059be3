// The four float formats as bits.
#pragma once

#include "simulator/instruction.hpp"

namespace twinbench::sim {

constexpr uint32_t fraction_bits(Scalar type) {
  return type == Scalar::f16 ? 10 : type == Scalar::bf16 ? 7 : type == Scalar::f32 ? 23 : 52;
}
constexpr uint64_t sign_bit(Scalar type) { return uint64_t{1} << (bits_of(type) - 1); }
constexpr uint64_t infinity_bits(Scalar type) { return (sign_bit(type) - 1) & ~low_bits(fraction_bits(type)); }

/// Exact.
double decode_float(uint64_t bits, Scalar type);
/// A NaN becomes NVIDIA's, with all bits but the sign set. An f64 keeps its bits.
uint64_t encode_float(double value, Scalar type, Rounding rounding = Rounding::nearest_even);
/// Rounds magnitude * 2^exponent to the type.
uint64_t round_to_float(bool negative, uint64_t magnitude, int exponent, Scalar type, Rounding rounding);

}  // namespace twinbench::sim
