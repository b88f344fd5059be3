#include "twinbench/types.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "names.hpp"
#include "params/common.h"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

static_assert(OP_SUM == uint(Op::sum) && OP_MIN == uint(Op::min) && OP_MAX == uint(Op::max));
static_assert(BOUNDARY_CLAMP == uint(Boundary::clamp) && BOUNDARY_ZERO == uint(Boundary::zero) &&
              BOUNDARY_PERIODIC == uint(Boundary::periodic));

constexpr auto own_name = [](auto choice) { return name(choice); };

}  // namespace

std::string_view name(Type type) {
  return std::array{"i32", "u32", "i64", "u64", "f32", "f64", "i8", "u8", "i16", "u16", "f16", "bf16", "bool"}.at(
      size_t(type));
}
std::string_view name(Op op) { return std::array{"sum", "min", "max"}.at(size_t(op)); }
std::string_view name(Boundary boundary) { return std::array{"clamp", "zero", "periodic"}.at(size_t(boundary)); }

Type parse_type(std::string_view text) { return find_named(all_types, text, "type", own_name); }
Type parse_task_type(std::string_view text) { return find_named(task_types, text, "type", own_name); }
Type parse_storage_type(std::string_view text) { return find_named(storage_types, text, "type", own_name); }
Op parse_op(std::string_view text) { return find_named(all_ops, text, "operator", own_name); }
Boundary parse_boundary(std::string_view text) { return find_named(all_boundaries, text, "boundary", own_name); }

void require_compute_type(Type type) {
  if (size_of(type) >= 4) return;
  throw Error(Failure::unsupported, "the algorithms take i32, u32, i64, u64, f32, f64, not " + std::string(name(type)));
}

uint16_t encode_float16(Type type, long double value) {
  const int fraction_bits = type == Type::f16 ? 10 : 7;
  const int least_exponent = type == Type::f16 ? -14 : -126;
  const uint32_t sign = std::signbit(value) ? 0x8000 : 0;
  const uint32_t infinity = 0x7fffU >> fraction_bits << fraction_bits;
  if (std::isinf(value)) return uint16_t(sign | infinity);
  if (std::isnan(value)) {
    const uint32_t quiet_fraction = (std::bit_cast<uint32_t>(float(value)) & 0x7fffff) | 0x400000;
    return uint16_t(sign | infinity | quiet_fraction >> (23 - fraction_bits));
  }
  // A double with an odd last bit, unless it is exact, rounds as the value itself would, and far sooner.
  const long double size = std::min(std::abs(value), 0x1p200L);
  auto bits = std::bit_cast<uint64_t>(double(size));
  if (double(size) != size && bits % 2 == 0) bits = double(size) < size ? bits + 1 : bits - 1;
  const int exponent = std::max(int(bits >> 52) - 1023, least_exponent);
  const auto scale = std::bit_cast<double>(uint64_t(1023 + fraction_bits - exponent) << 52);
  // The significand's leading one adds to the exponent's field, and so does a carry from rounding.
  const auto significand = uint32_t(std::lrint(std::bit_cast<double>(bits) * scale));
  return uint16_t(sign | std::min((uint32_t(exponent - least_exponent) << fraction_bits) + significand, infinity));
}

float decode_float16(Type type, uint16_t bits) {
  if (type == Type::bf16) return std::bit_cast<float>(uint32_t{bits} << 16);
  const uint32_t sign = (bits & 0x8000U) << 16;
  const uint32_t exponent = bits >> 10 & 31U;
  const uint32_t fraction = bits & 1023U;
  if (exponent == 0) return std::bit_cast<float>(sign | std::bit_cast<uint32_t>(float(fraction) * 0x1p-24F));
  return std::bit_cast<float>(sign | (exponent == 31 ? 255 : exponent + 127 - 15) << 23 | fraction << 13);
}

uint64_t element_count(const Shape& shape) {
  if (std::find(shape.begin(), shape.end(), 0) != shape.end()) return 0;
  constexpr uint64_t most = uint64_t{1} << 56;
  uint64_t count = 1;
  for (const uint64_t extent : shape) {
    if (extent > most / count) throw Error(Failure::unsupported, to_string(shape) + " has more than 2^56 elements");
    count *= extent;
  }
  return count;
}

std::string to_string(const Shape& shape) {
  std::string text;
  for (const uint64_t extent : shape) text.append(text.empty() ? "" : "x").append(std::to_string(extent));
  return text.empty() ? "1" : text;
}

}  // namespace twinbench
