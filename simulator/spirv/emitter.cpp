#include "simulator/spirv/emitter.hpp"

#include <bit>

#include "twinbench/types.hpp"

namespace twinbench::sim::spirv {
namespace {

/// The value of an integer, with a negative one extended to 64 bits.
uint64_t widened_integer(uint64_t bits, Scalar type) {
  const uint32_t spare = 64 - bits_of(type);
  return is_signed(type) ? uint64_t(int64_t(bits << spare) >> spare) : bits;
}

}  // namespace

Scalar Number::integer_type(uint32_t bits, bool is_signed) {
  if (bits == 1) return Scalar::boolean;
  return Scalar(int(is_signed ? Scalar::s8 : Scalar::u8) + std::countr_zero(bits / 8));
}

Number Emitter::like(Number model, double value) {
  if (model.type == Scalar::f64) return integer(model.type, std::bit_cast<uint64_t>(value));
  if (model.type == Scalar::f32) return integer(model.type, std::bit_cast<uint32_t>(float(value)));
  if (model.type == Scalar::f16) return integer(model.type, encode_float16(Type::f16, value));
  return integer(model.type, uint64_t(int64_t(value)));
}

std::optional<uint64_t> Emitter::bits(Number number) const {
  return number.operand.is_constant() ? std::optional(program_.constants[number.operand.index()]) : std::nullopt;
}

void Emitter::emit(Instruction instruction) {
  instruction.file = file;
  instruction.line = line;
  program_.code.push_back(instruction);
}

Number Emitter::result(Scalar type, Instruction instruction) {
  const Number made = fresh(type);
  instruction.out[0] = made.operand;
  emit(instruction);
  return made;
}

std::optional<uint64_t> Emitter::fold(Op op, Number a, Number b) const {
  const std::optional<uint64_t> x = bits(a);
  const std::optional<uint64_t> y = bits(b);
  if (!x || !y || is_float(a.type)) return {};
  if (op == Op::add) return *x + *y;
  if (op == Op::subtract) return *x - *y;
  if (op == Op::multiply) return *x * *y;
  if (op == Op::bit_and) return *x & *y;
  if (op == Op::bit_or) return *x | *y;
  if (op == Op::bit_xor) return *x ^ *y;
  if (op == Op::shift_left && *y < 64) return *x << *y;
  if (op == Op::shift_right && *y < 64 && !is_signed(a.type)) return *x >> *y;
  return {};
}

Number Emitter::apply(Op op, Number a, Number b, Number c, Number d) {
  if (const auto folded = fold(op, a, b)) return integer(a.type, *folded);
  if (const auto y = bits(b); y && !is_float(a.type)) {
    const bool zero_is_neutral = op == Op::add || op == Op::bit_or || op == Op::shift_left || op == Op::shift_right;
    if ((*y == 0 && zero_is_neutral) || (*y == 1 && op == Op::multiply)) return a;
    if (!is_signed(a.type) && std::has_single_bit(*y)) {
      if (op == Op::divide) return apply(Op::shift_right, a, u32(std::countr_zero(*y)));
      if (op == Op::remainder) return both(a, integer(a.type, *y - 1));
    }
  }
  Instruction made{.op = op, .type = a.type, .in = {a.operand, b.operand, c.operand, d.operand}};
  if (is_float(a.type)) {
    if (!precise && (op == Op::add || op == Op::subtract || op == Op::multiply)) made.flags = Flag::may_fuse;
    if (op == Op::divide || (op >= Op::sqrt && op < Op::scale)) made.flags = Flag::approximate;
  }
  return result(a.type, made);
}

Number Emitter::compare(Number a, unsigned relations, Number b) {
  if (const auto x = bits(a), y = bits(b); x && y && !is_float(a.type)) {
    const bool smaller =
        is_signed(a.type) ? int64_t(widened_integer(*x, a.type)) < int64_t(widened_integer(*y, a.type)) : *x < *y;
    const unsigned relation = *x == *y ? equal : smaller ? less : greater;
    return integer(Scalar::boolean, (relations & relation) != 0 ? 1 : 0);
  }
  return result(Scalar::boolean,
                {.op = Op::compare, .type = a.type, .in = {a.operand, b.operand}, .relations = uint8_t(relations)});
}

Number Emitter::select(Number condition, Number if_true, Number if_false) {
  if (const auto known = bits(condition)) return *known != 0 ? if_true : if_false;
  return apply(Op::select, if_true, if_false, condition);
}

Number Emitter::convert(Number a, Scalar type, Rounding rounding) {
  if (a.type == type) return a;
  if (!is_float(a.type) && !is_float(type)) {
    if (const auto x = bits(a)) return integer(type, widened_integer(*x, a.type));
    if (bits_of(type) == bits_of(a.type)) return a.as(type);
  }
  return result(type, {.op = Op::convert, .type = type, .in = {a.operand}, .from = a.type, .rounding = rounding});
}

Number Emitter::round(Number a, Rounding rounding) {
  return result(a.type, {.op = Op::round, .type = a.type, .in = {a.operand}, .rounding = rounding});
}

Number Emitter::special(Special which, uint32_t axis) {
  return result(Scalar::u32, {.op = Op::special, .index = uint32_t(which) + axis});
}

Number Emitter::undefined_if(Number value, Number condition, const std::string& cause, Number a, Number b) {
  if (bits(condition) == 0U) return value;
  return result(value.type, {.op = Op::undefined_if,
                             .type = value.type,
                             .in = {value.operand, condition.operand, a.operand, b.operand},
                             .index = program_.add_text(cause),
                             .from = a.type});
}

void Emitter::check_index(Number index, Number length, const std::string& array) {
  if (bits(index) && bits(length) && widened_integer(*bits(index), index.as_signed().type) < *bits(length)) return;
  const Number wide = bits_of(index.type) < 32 ? convert(index.as_signed(), Scalar::s32) : index.as_signed();
  emit({.op = Op::check_index,
        .type = wide.type,
        .in = {wide.operand, convert(length, wide.type).operand},
        .index = program_.add_text(array)});
}

}  // namespace twinbench::sim::spirv
