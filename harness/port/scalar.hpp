// The number types of a user's buffers. On the host, one narrower than 32 bits lives in an `Array` of a wider type.
#pragma once

#include <optional>

#include "harness/base/array.hpp"

namespace twinbench::port {

/// Holds every 64-bit integer and every double exactly.
using Number = long double;

struct Scalar {
  char kind = 0;  ///< 'i', 'u', 'f', 'b' for bool, or 0 where it is not known.
  uint32_t bytes = 0;

  bool operator==(const Scalar&) const = default;
  [[nodiscard]] bool is_float() const { return kind == 'f'; }
  /// Equal but for their sign, which changes no bits.
  [[nodiscard]] bool same_bits_as(Scalar other) const { return bytes == other.bytes && is_float() == other.is_float(); }
  /// "f16", "bool"
  [[nodiscard]] std::string name() const;
  /// The type that holds it on the host.
  [[nodiscard]] Type widened() const;

  /// The bits of `value`, rounded to nearest for a float. Nothing if an integer type cannot hold it.
  [[nodiscard]] std::optional<uint64_t> encode(Number value) const;
  /// Whether it can be encoded, without a finite float becoming infinite.
  [[nodiscard]] bool holds(Number value) const;
  /// From this type's bits to those of `widened()`, and back. A NaN keeps its payload.
  [[nodiscard]] uint64_t widen(uint64_t bits) const;
  [[nodiscard]] uint64_t narrow(uint64_t bits) const;

  /// For floats: the gap above 1, and the least positive value that is not subnormal.
  [[nodiscard]] Number epsilon() const;
  [[nodiscard]] Number least_normal() const;
  /// For floats: the gap between neighbouring values near `value`.
  [[nodiscard]] Number ulp(Number value) const;
};

inline constexpr std::array<Scalar, 11> all_scalars{
    {{'i', 1}, {'u', 1}, {'i', 2}, {'u', 2}, {'i', 4}, {'u', 4}, {'i', 8}, {'u', 8}, {'f', 2}, {'f', 4}, {'f', 8}}};

uint64_t bits_at(const Array& array, uint64_t index);
void set_bits(Array& array, uint64_t index, uint64_t bits);
Number number_at(const Array& array, uint64_t index);
/// "3", "0.25"
std::string spell(Number value);

/// Between the host's array and the bytes that a device sees.
void pack(Scalar type, const Array& array, std::span<std::byte> target);
Array unpack(Scalar type, const Shape& shape, std::span<const std::byte> source);

}  // namespace twinbench::port
