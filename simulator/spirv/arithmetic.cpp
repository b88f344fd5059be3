// SPIR-V's own operations on numbers, vectors and matrices, and the operands for which each is undefined.
#include <algorithm>
#include <cmath>

#include "simulator/spirv/lowering.hpp"

namespace twinbench::sim::spirv {
namespace {

/// For the comparisons, whose opcodes come in pairs: unsigned and signed, or ordered and unordered.
Number compare_numbers(Emitter& e, spv::Op op, Number a, Number b) {
  if (op >= spv::OpFOrdEqual) {
    constexpr unsigned relations[] = {equal, less | greater, less, greater, less | equal, greater | equal};
    const unsigned place = op - spv::OpFOrdEqual;
    return e.compare(a, relations[place / 2] | (place % 2 == 1 ? unordered : 0), b);
  }
  if (op == spv::OpIEqual || op == spv::OpINotEqual)
    return e.compare(a, op == spv::OpIEqual ? equal : less | greater, b);
  constexpr unsigned relations[] = {greater, greater | equal, less, less | equal};
  const unsigned place = op - spv::OpUGreaterThan;
  return e.compare(place % 2 == 1 ? a.as_signed() : a.as_unsigned(), relations[place / 2], b);
}

Number shift(Emitter& e, Op op, Number a, Number count) {
  const Number too_far = e.compare(count.as_unsigned(), greater | equal, bits_of(a.type));
  return e.undefined_if(e.apply(op, a, e.convert(count.as_unsigned(), Scalar::u32)), too_far,
                        "a shift by the type's width or more", count);
}

Number signed_modulo(Emitter& e, Number a, Number b) {
  return e.undefined_if(e.apply(Op::remainder, a, b), e.compare(e.either(a, b), less, 0), "% of a negative number", a,
                        b);
}

Number float_to_integer(Emitter& e, Number a, Scalar type) {
  const Number whole = e.round(a.type == Scalar::f16 ? e.convert(a, Scalar::f32) : a, Rounding::toward_zero);
  const double end = std::ldexp(1.0, int(bits_of(type)) - (is_signed(type) ? 1 : 0));
  const Number low = e.compare(whole, less, is_signed(type) ? -end : 0);
  const Number high = e.compare(whole, greater | equal | unordered, end);
  const char* too_large = "the conversion of a float to an integer that cannot hold it";
  const Number converted = e.undefined_if(e.convert(a, type, Rounding::toward_zero), high, too_large, a);
  return e.undefined_if(converted, low, is_signed(type) ? too_large : "the conversion of a negative float to uint", a);
}

/// `offset` and `count` come last among the operands.
Number bit_field(Emitter& e, spv::Op op, std::span<const Number> x) {
  const Number offset = e.convert(x[x.size() - 2].as_unsigned(), Scalar::u32);
  const Number count = e.convert(x.back().as_unsigned(), Scalar::u32);
  const Number field = op == spv::OpBitFieldInsert ? e.apply(Op::insert_bits, x[0].as_unsigned(), x[1], offset, count)
                       : op == spv::OpBitFieldSExtract ? e.apply(Op::extract_bits, x[0].as_signed(), offset, count)
                                                       : e.apply(Op::extract_bits, x[0].as_unsigned(), offset, count);
  const Number end = e.add(e.convert(offset, Scalar::u64), e.convert(count, Scalar::u64));
  return e.undefined_if(field, e.compare(end, greater, bits_of(field.type)), "a bit field that ends outside its word",
                        offset, count);
}

/// One component of the result, whose type is `type`.
std::optional<Number> lower_component(Emitter& e, spv::Op op, Scalar type, std::span<const Number> x) {
  const Number a = x[0];
  const Number b = x.size() > 1 ? x[1] : Number{};
  if (op >= spv::OpIEqual && op <= spv::OpFUnordGreaterThanEqual) return compare_numbers(e, op, a, b);
  const Number result{{}, type};
  switch (op) {
    // clang-format off
    case spv::OpIAdd: case spv::OpFAdd: return e.add(a, b);
    case spv::OpISub: case spv::OpFSub: return e.subtract(a, b);
    case spv::OpIMul: case spv::OpFMul: case spv::OpVectorTimesScalar: case spv::OpMatrixTimesScalar:
      return e.multiply(a, b);
    case spv::OpFDiv: return e.divide(a, b);
    case spv::OpUDiv: return e.divide(a.as_unsigned(), b);
    case spv::OpSDiv: return e.divide(a.as_signed(), b);
    case spv::OpUMod: return e.apply(Op::remainder, a.as_unsigned(), b);
    case spv::OpSRem: case spv::OpSMod: return signed_modulo(e, a.as_signed(), b.as_signed());
    case spv::OpFRem: case spv::OpFMod: {
      const Number times = e.round(e.divide(a, b), op == spv::OpFMod ? Rounding::down : Rounding::toward_zero);
      return e.undefined_if(e.subtract(a, e.multiply(b, times)), e.compare(b, equal, 0), "mod() by zero", a, b);
    }
    case spv::OpSNegate: return e.subtract(e.like(a, 0), a);
    case spv::OpFNegate: return e.apply(Op::negate, a);
    case spv::OpShiftLeftLogical: return shift(e, Op::shift_left, a.as_unsigned(), b);
    case spv::OpShiftRightLogical: return shift(e, Op::shift_right, a.as_unsigned(), b);
    case spv::OpShiftRightArithmetic: return shift(e, Op::shift_right, a.as_signed(), b);
    case spv::OpBitwiseAnd: case spv::OpLogicalAnd: return e.both(a, b);
    case spv::OpBitwiseOr: case spv::OpLogicalOr: return e.either(a, b);
    case spv::OpBitwiseXor: case spv::OpLogicalNotEqual: return e.apply(Op::bit_xor, a, b);
    case spv::OpLogicalEqual: return e.opposite(e.apply(Op::bit_xor, a, b));
    case spv::OpLogicalNot: return e.opposite(a);
    case spv::OpNot: return e.apply(Op::bit_not, a);
    case spv::OpBitReverse: return e.apply(Op::reverse_bits, a.as_unsigned());
    case spv::OpBitCount: return e.apply(Op::count_ones, a.as_unsigned());
    case spv::OpBitFieldInsert: case spv::OpBitFieldSExtract: case spv::OpBitFieldUExtract: return bit_field(e, op, x);
    case spv::OpSelect: return e.select(a, b, x[2]);
    case spv::OpIsNan: return e.is_nan(a);
    case spv::OpIsInf: return e.compare(e.apply(Op::absolute, a), equal, HUGE_VAL);
    case spv::OpConvertFToU: return float_to_integer(e, a, result.as_unsigned().type);
    case spv::OpConvertFToS: return float_to_integer(e, a, result.as_signed().type);
    case spv::OpConvertSToF: case spv::OpSConvert: return e.convert(a.as_signed(), type);
    case spv::OpConvertUToF: case spv::OpUConvert: case spv::OpConvertUToPtr: case spv::OpConvertPtrToU:
      return e.convert(a.as_unsigned(), type);
    case spv::OpFConvert: return e.convert(a, type);
    default: return {};
      // clang-format on
  }
}

/// The low halves of the results, and then the high ones.
Value with_carries(Emitter& e, spv::Op op, const Value& a, const Value& b) {
  Value halves(2 * a.size());
  for (size_t i = 0; i < a.size(); ++i) {
    const Number x = op == spv::OpSMulExtended ? a[i].as_signed() : a[i].as_unsigned();
    const auto as_number = [&](Number truth) { return e.select(truth, e.like(x, 1), e.like(x, 0)); };
    halves[i] = e.apply(op == spv::OpIAddCarry    ? Op::add
                        : op == spv::OpISubBorrow ? Op::subtract
                                                  : Op::multiply,
                        x, b[i]);
    halves[a.size() + i] = op == spv::OpIAddCarry    ? as_number(e.compare(halves[i], less, x))
                           : op == spv::OpISubBorrow ? as_number(e.compare(x, less, b[i]))
                                                     : e.apply(Op::multiply_high, x, b[i]);
  }
  return halves;
}

Value transposed(const Value& matrix, size_t rows) {
  Value result;
  for (size_t row = 0; row < rows; ++row) {
    for (size_t at = row; at < matrix.size(); at += rows) result.push_back(matrix[at]);
  }
  return result;
}

/// `left` has `inner` columns, and `right` as many rows.
Value matrix_times_matrix(Emitter& e, const Value& left, const Value& right, size_t inner) {
  const Value rows = transposed(left, left.size() / inner);
  Value product;
  for (size_t column = 0; column < right.size(); column += inner) {
    for (size_t row = 0; row < rows.size(); row += inner) {
      product.push_back(dot(e, std::span(rows).subspan(row, inner), std::span(right).subspan(column, inner)));
    }
  }
  return product;
}

}  // namespace

Number dot(Emitter& e, std::span<const Number> a, std::span<const Number> b) {
  Number sum = e.multiply(a[0], b[0]);
  for (size_t i = 1; i < a.size(); ++i) sum = e.add(sum, e.multiply(a[i], b[i]));
  return sum;
}

Value reinterpret(Emitter& e, const Value& scalars, Scalar type) {
  const uint32_t from = bits_of(scalars[0].type);
  const uint32_t to = bits_of(type);
  const Scalar bits = Number::integer_type(to, false);
  Value result;
  for (size_t bit = 0; bit < scalars.size() * from; bit += to) {
    Number made = e.convert(e.apply(Op::shift_right, scalars[bit / from].as_unsigned(), e.u32(bit % from)), bits);
    for (uint32_t more = from; more < to; more += from) {
      const Number piece = e.convert(scalars[(bit + more) / from].as_unsigned(), bits);
      made = e.either(made, e.apply(Op::shift_left, piece, e.u32(more)));
    }
    result.push_back(made.as(type));
  }
  return result;
}

std::optional<Value> Lowering::lower_composite(const Statement& s) {
  const auto start_of_part = [&](Id composite, std::span<const uint32_t> indices) {
    uint64_t start = 0;
    Id type = module_.type_of(composite);
    for (const uint32_t index : indices) {
      const auto [before, inner] = part_of(module_, type, index);
      start += before;
      type = inner;
    }
    return std::ptrdiff_t(start);
  };
  Value result;
  switch (s.op) {
    case spv::OpCopyObject:
    case spv::OpCopyLogical:
      return value(s[0]);
    case spv::OpBitcast:
      return reinterpret(e_, value(s[0]), scalar_type(module_, s.type));
    case spv::OpCompositeConstruct:
      for (const Id piece : s.operands) {
        for (const Number number : value(piece)) result.push_back(number);
      }
      return result;
    case spv::OpCompositeExtract:
      result = value(s[0]);
      result.erase(result.begin(), result.begin() + start_of_part(s[0], s.operands.subspan(1)));
      result.resize(module_.type(s.type).scalars);
      return result;
    case spv::OpCompositeInsert:
      result = value(s[1]);
      std::ranges::copy(value(s[0]), result.begin() + start_of_part(s[1], s.operands.subspan(2)));
      return result;
    case spv::OpVectorShuffle: {
      Value both = value(s[0]);
      for (const Number number : value(s[1])) both.push_back(number);
      for (const uint32_t from : s.operands.subspan(2)) {
        result.push_back(from < both.size() ? both[from] : uninitialised(module_.type(s.type).element, "")[0]);
      }
      return result;
    }
    case spv::OpVectorExtractDynamic:
    case spv::OpVectorInsertDynamic: {
      const bool inserts = s.op == spv::OpVectorInsertDynamic;
      const Number index = scalar(s.operands.back());
      result = value(s[0]);
      e_.check_index(index, e_.u64(result.size()), "a vector");
      for (size_t i = 0; i < result.size(); ++i) {
        Number& target = result[inserts ? i : 0];
        target = e_.select(e_.compare(index, equal, double(i)), inserts ? scalar(s[1]) : result[i], target);
      }
      result.resize(module_.type(s.type).scalars);
      return result;
    }
    default:
      return {};
  }
}

std::optional<Value> Lowering::lower_arithmetic(const Statement& s) {
  if (s.op < spv::OpTranspose || s.op > spv::OpBitCount || (s.op > spv::OpTranspose && s.op < spv::OpConvertFToU))
    return {};
  std::vector<Value> operands;
  for (const Id operand : s.operands) operands.push_back(value(operand));
  const Value& a = operands.front();
  const Value& b = operands.back();
  const size_t first_length = module_.type(module_.type_of(s[0])).length;
  switch (s.op) {
    case spv::OpTranspose:
      return transposed(a, a.size() / first_length);
    case spv::OpDot:
    case spv::OpVectorTimesMatrix:
    case spv::OpMatrixTimesVector:
    case spv::OpMatrixTimesMatrix:
      return matrix_times_matrix(e_, a, b, first_length);
    case spv::OpOuterProduct:
      return matrix_times_matrix(e_, a, b, 1);
    case spv::OpIAddCarry:
    case spv::OpISubBorrow:
    case spv::OpUMulExtended:
    case spv::OpSMulExtended:
      return with_carries(e_, s.op, a, b);
    case spv::OpAny:
    case spv::OpAll: {
      Number result = a[0];
      for (const Number next : std::span(a).subspan(1)) {
        result = s.op == spv::OpAny ? e_.either(result, next) : e_.both(result, next);
      }
      return Value{result};
    }
    default:
      break;
  }
  if (const auto mode = module_.decoration(s.result, spv::DecorationFPRoundingMode); mode.value_or(0) != 0) {
    not_implemented("the FPRoundingMode decoration");
  }
  Value result;
  for (const Scalar type : scalar_types(module_, s.type)) {
    Value components;
    for (const Value& operand : operands) components.push_back(operand[result.size() % operand.size()]);
    const std::optional<Number> made = lower_component(e_, s.op, type, components);
    if (!made) return {};
    result.push_back(*made);
  }
  return result;
}

}  // namespace twinbench::sim::spirv
