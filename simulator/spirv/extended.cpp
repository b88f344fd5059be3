// GLSL's built-in functions (GLSL.std.450), the operands for which each is undefined, and debugPrintfEXT.
#include <spirv_cross/GLSL.std.450.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "simulator/spirv/lowering.hpp"
#include "twinbench/types.hpp"

namespace twinbench::sim::spirv {
namespace {

Number bounded(Emitter& e, Number x, Number low, Number high) {
  return e.apply(Op::minimum, e.apply(Op::maximum, x, low), high);
}

Number checked_clamp(Emitter& e, Number x, Number low, Number high) {
  low.type = high.type = x.type;
  return e.undefined_if(bounded(e, x, low, high), e.compare(low, greater, high),
                        "clamp() with its lower bound above its upper one", low, high);
}

Number float_extreme(Emitter& e, Op op, Number a, Number b) {
  return e.undefined_if(e.apply(op, a, b), e.apply(Op::bit_xor, e.is_nan(a), e.is_nan(b)),
                        op == Op::minimum ? "min() of a NaN" : "max() of a NaN", a, b);
}

/// `op` of `x`, which is undefined where `measure` has one of the `relations` to `limit`.
Number within_domain(Emitter& e, Op op, Number x, Number measure, unsigned relations, double limit, const char* cause) {
  return e.undefined_if(e.apply(op, x), e.compare(measure, relations, limit), cause, x);
}

Number power(Emitter& e, Number x, Number y) {
  const Number result =
      e.undefined_if(e.apply(Op::pow, x, y), e.compare(x, less, 0), "pow() of a negative number", x, y);
  return e.undefined_if(result, e.both(e.compare(x, equal, 0), e.compare(y, less | equal, 0)),
                        "pow() of zero, with an exponent that is not positive", x, y);
}

Number smooth_step(Emitter& e, Number from, Number to, Number x) {
  const Number t = bounded(e, e.divide(e.subtract(x, from), e.subtract(to, from)), e.like(x, 0), e.like(x, 1));
  const Number result = e.multiply(e.multiply(t, t), e.subtract(e.like(x, 3), e.multiply(e.like(x, 2), t)));
  return e.undefined_if(result, e.compare(from, greater | equal, to), "smoothstep() with its edges out of order", from,
                        to);
}

std::optional<Number> function_of_component(Emitter& e, GLSLstd450 function, std::span<const Number> operands) {
  const Number x = operands[0];
  const Number y = operands[std::min<size_t>(1, operands.size() - 1)];
  const Number z = operands.back();
  const auto size = [&] { return e.apply(Op::absolute, x); };
  const auto sign = [&](Number of) {
    return e.select(e.compare(of, greater, 0), e.like(of, 1), e.select(e.compare(of, less, 0), e.like(of, -1), of));
  };
  switch (function) {
    // clang-format off
    case GLSLstd450Round: case GLSLstd450RoundEven: return e.round(x, Rounding::nearest_even);
    case GLSLstd450Trunc: return e.round(x, Rounding::toward_zero);
    case GLSLstd450Floor: return e.round(x, Rounding::down);
    case GLSLstd450Ceil: return e.round(x, Rounding::up);
    case GLSLstd450Fract: return e.subtract(x, e.round(x, Rounding::down));
    case GLSLstd450FAbs: return size();
    case GLSLstd450SAbs: return e.apply(Op::absolute, x.as_signed());
    case GLSLstd450FSign: return sign(x);
    case GLSLstd450SSign: return sign(x.as_signed());
    case GLSLstd450Radians: return e.multiply(x, e.like(x, std::numbers::pi / 180));
    case GLSLstd450Degrees: return e.multiply(x, e.like(x, 180 / std::numbers::pi));
    case GLSLstd450Sin: return e.apply(Op::sin, x);
    case GLSLstd450Cos: return e.apply(Op::cos, x);
    case GLSLstd450Tan: return e.apply(Op::tan, x);
    case GLSLstd450Atan: return e.apply(Op::atan, x);
    case GLSLstd450Sinh: return e.apply(Op::sinh, x);
    case GLSLstd450Cosh: return e.apply(Op::cosh, x);
    case GLSLstd450Tanh: return e.apply(Op::tanh, x);
    case GLSLstd450Asinh: return e.apply(Op::asinh, x);
    case GLSLstd450Exp: return e.apply(Op::exp, x);
    case GLSLstd450Exp2: return e.apply(Op::exp2, x);
    case GLSLstd450Asin: return within_domain(e, Op::asin, x, size(), greater, 1, "asin() outside [-1, 1]");
    case GLSLstd450Acos: return within_domain(e, Op::acos, x, size(), greater, 1, "acos() outside [-1, 1]");
    case GLSLstd450Atanh: return within_domain(e, Op::atanh, x, size(), greater | equal, 1, "atanh() outside (-1, 1)");
    case GLSLstd450Acosh: return within_domain(e, Op::acosh, x, x, less, 1, "acosh() of less than 1");
    case GLSLstd450Log: return within_domain(e, Op::log, x, x, less | equal, 0, "log() of a number that is not positive");
    case GLSLstd450Log2: return within_domain(e, Op::log2, x, x, less | equal, 0, "log2() of a number that is not positive");
    case GLSLstd450Sqrt: return within_domain(e, Op::sqrt, x, x, less, 0, "sqrt() of a negative number");
    case GLSLstd450InverseSqrt:
      return within_domain(e, Op::reciprocal_sqrt, x, x, less | equal, 0, "inversesqrt() of a number that is not positive");
    case GLSLstd450Atan2:
      return e.undefined_if(e.apply(Op::atan2, x, y),
                            e.both(e.compare(x, equal, 0), e.compare(y, equal, 0)), "atan(0, 0)");
    case GLSLstd450Pow: return power(e, x, y);
    case GLSLstd450FMin: return float_extreme(e, Op::minimum, x, y);
    case GLSLstd450FMax: return float_extreme(e, Op::maximum, x, y);
    case GLSLstd450NMin: return e.apply(Op::minimum, x, y);
    case GLSLstd450NMax: return e.apply(Op::maximum, x, y);
    case GLSLstd450UMin: return e.apply(Op::minimum, x.as_unsigned(), y);
    case GLSLstd450UMax: return e.apply(Op::maximum, x.as_unsigned(), y);
    case GLSLstd450SMin: return e.apply(Op::minimum, x.as_signed(), y);
    case GLSLstd450SMax: return e.apply(Op::maximum, x.as_signed(), y);
    case GLSLstd450FClamp: return e.undefined_if(checked_clamp(e, x, y, z), e.is_nan(x), "clamp() of a NaN");
    case GLSLstd450NClamp: return checked_clamp(e, x, y, z);
    case GLSLstd450UClamp: return checked_clamp(e, x.as_unsigned(), y, z);
    case GLSLstd450SClamp: return checked_clamp(e, x.as_signed(), y, z);
    case GLSLstd450FMix: return e.add(e.multiply(x, e.subtract(e.like(x, 1), z)), e.multiply(y, z));
    case GLSLstd450Step: return e.select(e.compare(y, less, x), e.like(x, 0), e.like(x, 1));
    case GLSLstd450SmoothStep: return smooth_step(e, x, y, z);
    case GLSLstd450Fma: return e.apply(Op::multiply_add, x, y, z);
    case GLSLstd450Ldexp: return e.apply(Op::scale, x, e.convert(y.as_signed(), Scalar::s32));
    case GLSLstd450FindUMsb: case GLSLstd450FindSMsb: case GLSLstd450FindILsb: {
      const Number bits = function == GLSLstd450FindILsb ? e.both(x.as_unsigned(), e.subtract(e.like(x, 0), x))
                          : function == GLSLstd450FindSMsb ? x.as_signed() : x.as_unsigned();
      return e.convert(e.apply(Op::highest_one, bits).as(Scalar::s32), x.as_signed().type);
    }
    default: return {};
      // clang-format on
  }
}

/// The fractions, and then the whole parts or the exponents.
Value split_floats(Emitter& e, const Value& floats, bool frexp) {
  Value parts(2 * floats.size());
  for (size_t i = 0; i < floats.size(); ++i) {
    const Number x = floats[i];
    Number& second = parts[floats.size() + i];
    if (!frexp) {
      second = e.round(x, Rounding::toward_zero);
      parts[i] = e.select(e.compare(x, equal, second), e.like(x, 0), e.subtract(x, second));
      continue;
    }
    // As a double, and then scaled, even the least number is normal.
    const Number wide = e.convert(x, Scalar::f64);
    const Number lift = e.select(e.compare(e.apply(Op::absolute, wide), less, 1), e.u32(64), e.u32(0));
    const Number field = e.apply(Op::extract_bits, e.apply(Op::scale, wide, lift).as_unsigned(), e.u32(52), e.u32(11));
    const Number exponent = e.subtract(field.as(Scalar::u32), e.add(lift, e.u32(1022)));
    second = e.undefined_if(e.select(e.compare(x, equal, 0), e.u32(0), exponent).as_signed(),
                            e.compare(field, equal, 2047), "frexp() of an infinity or a NaN", x);
    parts[i] = e.apply(Op::scale, x, e.subtract(e.u32(0), second));
  }
  return parts;
}

Value without_row_and_column(const Value& matrix, size_t side, size_t row, size_t column) {
  Value rest;
  for (size_t at = 0; at < matrix.size(); ++at) {
    if (at / side != column && at % side != row) rest.push_back(matrix[at]);
  }
  return rest;
}

Number determinant(Emitter& e, const Value& matrix, size_t side) {
  if (side == 1) return matrix[0];
  Number sum;
  for (size_t row = 0; row < side; ++row) {
    const Number term = e.multiply(matrix[row], determinant(e, without_row_and_column(matrix, side, row, 0), side - 1));
    sum = row == 0 ? term : e.apply(row % 2 == 0 ? Op::add : Op::subtract, sum, term);
  }
  return sum;
}

Value inverse(Emitter& e, const Value& matrix, size_t side) {
  const Number whole = determinant(e, matrix, side);
  Value result;
  for (size_t at = 0; at < matrix.size(); ++at) {
    const Number minor = determinant(e, without_row_and_column(matrix, side, at / side, at % side), side - 1);
    const Number element = e.divide((at / side + at % side) % 2 == 0 ? minor : e.apply(Op::negate, minor), whole);
    result.push_back(e.undefined_if(element, e.compare(whole, equal, 0), "inverse() of a singular matrix"));
  }
  return result;
}

/// The type of the fields that a pack or unpack function works on.
std::optional<Scalar> packed_type(GLSLstd450 function) {
  switch (function) {
    // clang-format off
    case GLSLstd450PackSnorm4x8: case GLSLstd450UnpackSnorm4x8: return Scalar::s8;
    case GLSLstd450PackUnorm4x8: case GLSLstd450UnpackUnorm4x8: return Scalar::u8;
    case GLSLstd450PackSnorm2x16: case GLSLstd450UnpackSnorm2x16: return Scalar::s16;
    case GLSLstd450PackUnorm2x16: case GLSLstd450UnpackUnorm2x16: return Scalar::u16;
    case GLSLstd450PackHalf2x16: case GLSLstd450UnpackHalf2x16: return Scalar::f16;
    default: return {};
      // clang-format on
  }
}

Value pack_or_unpack(Emitter& e, Value fields, Scalar type) {
  const bool packs = fields.size() > 1;
  if (!packs) fields = reinterpret(e, fields, type);
  for (Number& field : fields) {
    field = is_float(type) ? e.convert(field, packs ? type : Scalar::f32)
            : packs        ? to_normalised(e, field, type)
                           : from_normalised(e, field);
  }
  return packs ? reinterpret(e, fields, Scalar::u32) : fields;
}

double largest_of(Scalar type) { return double(low_bits(bits_of(type) - (is_signed(type) ? 1 : 0))); }

Value each(size_t count, const std::function<Number(size_t)>& make) {
  Value made;
  for (size_t i = 0; i < count; ++i) made.push_back(make(i));
  return made;
}

std::optional<Value> geometric_function(Emitter& e, GLSLstd450 function, const std::vector<Value>& operands) {
  const Value& a = operands[0];
  const Value& b = operands[std::min<size_t>(1, operands.size() - 1)];
  const auto length = [&](const Value& v) {
    return v.size() == 1 ? e.apply(Op::absolute, v[0]) : e.apply(Op::sqrt, dot(e, v, v));
  };
  switch (function) {
    case GLSLstd450Length:
      return Value{length(a)};
    case GLSLstd450Distance:
      return Value{length(each(a.size(), [&](size_t i) { return e.subtract(a[i], b[i]); }))};
    case GLSLstd450Normalize:
      return each(a.size(), [&, whole = length(a)](size_t i) { return e.divide(a[i], whole); });
    case GLSLstd450Cross:
      return each(3, [&](size_t i) {
        const Number first = e.multiply(a[(i + 1) % 3], b[(i + 2) % 3]);
        return e.subtract(first, e.multiply(b[(i + 1) % 3], a[(i + 2) % 3]));
      });
    case GLSLstd450FaceForward:
      return each(a.size(), [&, keep = e.compare(dot(e, operands[2], b), less, 0)](size_t i) {
        return e.select(keep, a[i], e.apply(Op::negate, a[i]));
      });
    case GLSLstd450Reflect:
      return each(a.size(), [&, twice = e.multiply(dot(e, b, a), e.like(a[0], 2))](size_t i) {
        return e.subtract(a[i], e.multiply(twice, b[i]));
      });
    case GLSLstd450Refract: {
      const Number one = e.like(a[0], 1);
      const Number ratio = e.convert(operands[2][0], a[0].type);
      const Number cosine = dot(e, b, a);
      const Number squared = e.multiply(ratio, ratio);
      const Number k = e.subtract(one, e.multiply(squared, e.subtract(one, e.multiply(cosine, cosine))));
      const Number along = e.multiply(ratio, cosine);
      return each(a.size(), [&, bend = e.add(along, e.apply(Op::sqrt, k))](size_t i) {
        const Number scaled = e.multiply(ratio, a[i]);
        const Number bent = e.subtract(scaled, e.multiply(bend, b[i]));
        return e.select(e.compare(k, less, 0), e.like(one, 0), bent);
      });
    }
    default:
      return {};
  }
}

/// A format of debugPrintfEXT as printf's: "%v2f" is "%f, %f", and "%ul" is "%lu".
std::string printf_format(const std::string& format) {
  std::string result;
  for (size_t at = 0; at < format.size();) {
    const size_t end = format[at] == '%' ? format.find_first_of("%diouxXaAeEfFgG", at + 1) : at;
    std::string piece = format.substr(at, end == std::string::npos ? end : end - at + 1);
    at += piece.size();
    if (piece == "%u" && format[at] == 'l') piece = "%lu", ++at;
    int copies = 1;
    if (const size_t vector = piece.find('v', 1); vector != std::string::npos && vector + 2 < piece.size()) {
      copies = std::clamp(piece[vector + 1] - '0', 1, 4);
      piece.erase(vector, 2);
    }
    for (int i = 0; i < copies; ++i) result += (i == 0 ? "" : ", ") + piece;
  }
  return result.ends_with('\n') ? result : result + '\n';
}

}  // namespace

Number to_normalised(Emitter& e, Number x, Scalar type) {
  const Number inside = bounded(e, x, e.like(x, is_signed(type) ? -1 : 0), e.like(x, 1));
  return e.convert(e.multiply(inside, e.like(x, largest_of(type))), type);
}

Number from_normalised(Emitter& e, Number x) {
  const Number whole = e.convert(x, Scalar::f32);
  return e.apply(Op::maximum, e.divide(whole, e.like(whole, largest_of(x.type))), e.like(whole, -1));
}

void Lowering::print(const Statement& s) {
  const std::string format = printf_format(module_.name(s[2]));
  const auto text = std::as_bytes(std::span(format.c_str(), format.size() + 1));
  const Address format_at = program_.add_variable({"", Space::constant, text.size(), 1, {text.begin(), text.end()}});
  Value arguments;
  for (const Id argument : s.operands.subspan(3)) {
    for (const Number number : value(argument)) {
      const Scalar promoted = Number::integer_type(std::max(bits_of(number.type), 32U), is_signed(number.type));
      arguments.push_back(e_.convert(number, is_float(number.type) ? Scalar::f64 : promoted));
    }
  }
  const Number packed = e_.u64(program_.add_variable({"", Space::local, 8 * arguments.size() + 8}));
  uint64_t end = 0;
  for (const Number argument : arguments) {
    const uint64_t offset = round_up(end, bytes_of(argument.type));
    e_.emit(
        {.op = Op::store, .type = argument.type, .in = {packed.operand, argument.operand}, .offset = int64_t(offset)});
    end = offset + bytes_of(argument.type);
  }
  e_.emit({.op = Op::print, .type = Scalar::u64, .in = {e_.u64(format_at).operand, packed.operand}});
}

Value Lowering::lower_extended(const Statement& s) {
  const std::string set = module_.name(s[0]);
  if (set == "NonSemantic.DebugPrintf") {
    print(s);
    return {};
  }
  if (set != "GLSL.std.450") not_implemented("the instruction set " + set);
  const auto function = GLSLstd450(s[1]);
  if (function == GLSLstd450ModfStruct || function == GLSLstd450FrexpStruct) {
    return split_floats(e_, value(s[2]), function == GLSLstd450FrexpStruct);
  }
  if (function == GLSLstd450Modf || function == GLSLstd450Frexp) {
    Value parts = split_floats(e_, value(s[2]), function == GLSLstd450Frexp);
    store(place(s[3]), {parts.begin() + std::ssize(parts) / 2, parts.end()});
    parts.resize(parts.size() / 2);
    return parts;
  }
  std::vector<Value> operands;
  for (const Id operand : s.operands.subspan(2)) operands.push_back(value(operand));
  const size_t side = module_.type(module_.type_of(s[2])).length;
  if (function == GLSLstd450Determinant) return {determinant(e_, operands[0], side)};
  if (function == GLSLstd450MatrixInverse) return inverse(e_, operands[0], side);
  if (function == GLSLstd450PackDouble2x32 || function == GLSLstd450UnpackDouble2x32) {
    return reinterpret(e_, operands[0], scalar_type(module_, s.type));
  }
  if (const auto type = packed_type(function)) return pack_or_unpack(e_, operands[0], *type);
  if (auto result = geometric_function(e_, function, operands)) return std::move(*result);
  return each(operands[0].size(), [&](size_t i) {
    const auto made =
        function_of_component(e_, function, each(operands.size(), [&](size_t n) { return operands[n].at(i); }));
    if (!made) not_implemented("function " + std::to_string(function) + " of GLSL.std.450");
    return *made;
  });
}

}  // namespace twinbench::sim::spirv
