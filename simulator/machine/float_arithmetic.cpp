// Float instructions and conversions for one lane, in every format and direction of rounding.
#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>

#include "simulator/machine/arithmetic.hpp"
#include "simulator/machine/floats.hpp"

namespace twinbench::sim {
namespace {

uint64_t flushed(uint64_t bits, Scalar type) {
  return (bits & infinity_bits(type)) == 0 ? bits & sign_bit(type) : bits;
}

double float_operand(const Instruction& instruction, uint64_t bits, Scalar type) {
  return decode_float(instruction.has(Flag::flush_subnormals) ? flushed(bits, type) : bits, type);
}

uint64_t float_result(const Instruction& instruction, double value) {
  if (instruction.has(Flag::saturate)) value = value > 0 ? std::min(value, 1.0) : 0.0;
  const Scalar type = instruction.type;
  const uint64_t bits = encode_float(value, type, instruction.rounding);
  if (!instruction.has(Flag::flush_subnormals)) return bits;
  // A GPU rounds to full precision and then flushes, so a result just below the least normal number does not reach it.
  const uint64_t least_normal = uint64_t{1} << fraction_bits(type);
  const bool is_tiny = (encode_float(2 * value, type, instruction.rounding) & ~sign_bit(type)) < 2 * least_normal;
  return is_tiny ? bits & sign_bit(type) : bits;
}

double whole_number(double x, Rounding rounding) {
  switch (rounding) {
    case Rounding::nearest_even:
      return std::nearbyint(x);
    case Rounding::toward_zero:
      return std::trunc(x);
    case Rounding::down:
      return std::floor(x);
    default:
      return std::ceil(x);
  }
}

// x + y with an odd last bit unless it is exact, so that rounding it to a narrower format rounds only once in effect.
double sum_rounded_to_odd(double x, double y) {
  const double sum = x + y;
  const double part = sum - x;
  const double error = (x - (sum - part)) + (y - part);
  const auto bits = std::bit_cast<uint64_t>(sum);
  if (!std::isfinite(sum) || error == 0 || (bits & 1) != 0) return sum;
  return std::bit_cast<double>((error > 0) == (sum > 0) ? bits + 1 : bits - 1);
}

double basic_operation(Op op, double x, double y, double z) {
  switch (op) {
    case Op::add:
      return x + y;
    case Op::subtract:
      return x - y;
    case Op::multiply:
      return x * y;
    case Op::multiply_add:
      return std::fma(x, y, z);
    case Op::divide:
      return x / y;
    default:
      return std::sqrt(x);
  }
}

// Rounding twice in one direction is the same as rounding once. To nearest it is too, but for a multiply-add.
double correctly_rounded(const Instruction& instruction, double x, double y, double z) {
  if (instruction.rounding == Rounding::nearest_even) {
    if (instruction.op == Op::multiply_add && instruction.type != Scalar::f64) return sum_rounded_to_odd(x * y, z);
    return basic_operation(instruction.op, x, y, z);
  }
  constexpr int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  const volatile double operands[] = {x, y, z};  // volatile keeps the arithmetic between the two calls
  std::fesetround(modes[static_cast<int>(instruction.rounding)]);
  const volatile double result = basic_operation(instruction.op, operands[0], operands[1], operands[2]);
  std::fesetround(FE_TONEAREST);
  return result;
}

double extremum(const Instruction& instruction, double x, double y) {
  if (std::isnan(x) || std::isnan(y)) {
    if (instruction.has(Flag::propagate_nan)) return x + y;
    return std::isnan(x) ? y : x;
  }
  const bool x_is_less = x < y || (x == y && std::signbit(x));
  return x_is_less == (instruction.op == Op::minimum) ? x : y;
}

double elementary_function(Op op, double x, double y) {
  switch (op) {
    case Op::remainder:
      return std::fmod(x, y);
    case Op::reciprocal_sqrt:
      return static_cast<double>(1 / std::sqrt(static_cast<long double>(x)));
    case Op::exp2:
      return std::exp2(x);
    case Op::log2:
      return std::log2(x);
    case Op::exp:
      return std::exp(x);
    case Op::log:
      return std::log(x);
    case Op::pow:
      return std::pow(x, y);
    case Op::sin:
      return std::sin(x);
    case Op::cos:
      return std::cos(x);
    case Op::tan:
      return std::tan(x);
    case Op::asin:
      return std::asin(x);
    case Op::acos:
      return std::acos(x);
    case Op::atan:
      return std::atan(x);
    case Op::atan2:
      return std::atan2(x, y);
    case Op::sinh:
      return std::sinh(x);
    case Op::cosh:
      return std::cosh(x);
    case Op::tanh:
      return std::tanh(x);
    case Op::asinh:
      return std::asinh(x);
    case Op::acosh:
      return std::acosh(x);
    default:
      return std::atanh(x);
  }
}

uint64_t float_to_integer(const Instruction& instruction, double x) {
  const Scalar type = instruction.type;
  const uint32_t width = bits_of(type);
  if (std::isnan(x)) return instruction.from == Scalar::f64 || width == 64 ? sign_bit(type) : 0;
  const uint32_t value_bits = width - (is_signed(type) ? 1 : 0);
  const double limit = std::ldexp(1.0, static_cast<int>(value_bits));
  x = whole_number(x, instruction.rounding);
  if (x >= limit) return low_bits(value_bits);
  if (x >= 0) return static_cast<uint64_t>(x);
  return is_signed(type) ? static_cast<uint64_t>(static_cast<int64_t>(std::max(x, -limit))) : 0;
}

}  // namespace

uint64_t evaluate_float(const Instruction& instruction, uint64_t a, uint64_t b, uint64_t c) {
  const Scalar type = instruction.type;
  const double x = float_operand(instruction, a, type);
  const double y = float_operand(instruction, b, type);
  switch (instruction.op) {
    case Op::add:
    case Op::subtract:
    case Op::multiply:
    case Op::multiply_add:
    case Op::divide:
    case Op::sqrt:
      return float_result(instruction, correctly_rounded(instruction, x, y, float_operand(instruction, c, type)));
    case Op::negate:
      return float_result(instruction, -x);
    case Op::absolute:
      return float_result(instruction, std::fabs(x));
    case Op::minimum:
    case Op::maximum:
      return float_result(instruction, extremum(instruction, x, y));
    case Op::compare: {
      const auto relation = x < y    ? Relation::less
                            : x == y ? Relation::equal
                            : x > y  ? Relation::greater
                                     : Relation::unordered;
      return (instruction.relations & relation) != 0;
    }
    case Op::round:
      return float_result(instruction, whole_number(x, instruction.rounding));
    case Op::scale:
      return float_result(instruction, std::ldexp(x, static_cast<int32_t>(b)));
    default:
      return float_result(instruction, elementary_function(instruction.op, x, y));
  }
}

uint64_t convert_value(const Instruction& instruction, uint64_t a) {
  const Scalar from = instruction.from;
  if (is_float(from)) {
    const double x = float_operand(instruction, a, from);
    return is_float(instruction.type) ? float_result(instruction, x) : float_to_integer(instruction, x);
  }
  const bool negative = is_signed(from) && (a & sign_bit(from)) != 0;
  const uint64_t magnitude = (negative ? 0 - a : a) & low_bits(bits_of(from));
  const uint64_t bits = round_to_float(negative, magnitude, 0, instruction.type, instruction.rounding);
  return instruction.has(Flag::saturate) ? float_result(instruction, decode_float(bits, instruction.type)) : bits;
}

}  // namespace twinbench::sim
