// Appends instructions to a program. What it can work out from constants takes no instruction.
#pragma once

#include <optional>

#include "simulator/program.hpp"

namespace twinbench::sim::spirv {

inline constexpr unsigned less = Relation::less;
inline constexpr unsigned equal = Relation::equal;
inline constexpr unsigned greater = Relation::greater;
inline constexpr unsigned unordered = Relation::unordered;

/// A register or a constant, and the type as which it is read.
struct Number {
  Operand operand;
  Scalar type = Scalar::u32;

  [[nodiscard]] Number as(Scalar other) const { return {operand, other}; }
  [[nodiscard]] Number as_signed() const { return as(integer_type(bits_of(type), true)); }
  [[nodiscard]] Number as_unsigned() const { return as(integer_type(bits_of(type), false)); }

  static Scalar integer_type(uint32_t bits, bool is_signed);
};

/// The scalars of a value, in order. A matrix has its columns one after another.
using Value = std::vector<Number>;

/// A register that it returns is written by that one instruction alone.
class Emitter {
 public:
  explicit Emitter(Program& program) : program_(program) {}

  uint16_t file = 0;  ///< Of the instructions to come.
  uint32_t line = 0;

  Number fresh(Scalar type) { return {program_.add_register(), type}; }
  Number integer(Scalar type, uint64_t bits) { return {program_.constant(bits & low_bits(bits_of(type))), type}; }
  Number u32(uint64_t value) { return integer(Scalar::u32, value); }
  Number u64(uint64_t value) { return integer(Scalar::u64, value); }
  /// `value` in the type of `model`.
  Number like(Number model, double value);
  /// The bits of a constant.
  [[nodiscard]] std::optional<uint64_t> bits(Number number) const;

  void emit(Instruction instruction);
  /// Emits the instruction with a fresh register as its result.
  Number result(Scalar type, Instruction instruction);
  /// An operation in the type of `a`.
  Number apply(Op op, Number a, Number b = {}, Number c = {}, Number d = {});

  Number add(Number a, Number b) { return apply(Op::add, a, b); }
  Number subtract(Number a, Number b) { return apply(Op::subtract, a, b); }
  Number multiply(Number a, Number b) { return apply(Op::multiply, a, b); }
  Number divide(Number a, Number b) { return apply(Op::divide, a, b); }
  Number both(Number a, Number b) { return apply(Op::bit_and, a, b); }
  Number either(Number a, Number b) { return apply(Op::bit_or, a, b); }
  Number opposite(Number truth) { return apply(Op::bit_xor, truth, integer(Scalar::boolean, 1)); }
  Number compare(Number a, unsigned relations, Number b);
  Number compare(Number a, unsigned relations, double b) { return compare(a, relations, like(a, b)); }
  Number is_nan(Number a) { return compare(a, unordered, a); }
  Number select(Number condition, Number if_true, Number if_false);
  Number convert(Number a, Scalar type, Rounding rounding = Rounding::nearest_even);
  Number round(Number a, Rounding rounding);
  Number special(Special which, uint32_t axis = 0);
  /// `value`, which is undefined where `condition` holds. Messages quote the operands `a` and `b`.
  Number undefined_if(Number value, Number condition, const std::string& cause, Number a = {}, Number b = {});
  void check_index(Number index, Number length, const std::string& array);

  /// Whether the float arithmetic to come is `precise`.
  bool precise = false;

 private:
  [[nodiscard]] std::optional<uint64_t> fold(Op op, Number a, Number b) const;

  Program& program_;
};

}  // namespace twinbench::sim::spirv
