#include "simulator/machine/arithmetic.hpp"

#include <algorithm>
#include <bit>

#include "simulator/machine/floats.hpp"

namespace twinbench::sim {
namespace {

__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

Wide integer_value(uint64_t bits, Scalar type) {
  return is_signed(type) ? Wide{sign_extend(bits, bits_of(type))} : Wide{bits & low_bits(bits_of(type))};
}

uint64_t clamp_integer(Wide value, Scalar type) {
  const Wide largest = low_bits(bits_of(type) - (is_signed(type) ? 1 : 0));
  return static_cast<uint64_t>(std::clamp(value, is_signed(type) ? -largest - 1 : 0, largest));
}

uint64_t extract_field(uint64_t a, uint32_t first, uint32_t count, Scalar type) {
  const uint32_t width = bits_of(type);
  if (count == 0) return 0;
  const uint32_t inside = first < width ? std::min(count, width - first) : 0;
  const uint64_t field = inside == 0 ? 0 : (a >> first) & low_bits(inside);
  const uint32_t top = inside == 0 ? width - 1 : first + inside - 1;
  return is_signed(type) && ((a >> top) & 1) != 0 ? field | ~low_bits(inside) : field;
}

uint64_t permute(uint64_t bytes, uint64_t selector) {
  uint64_t result = 0;
  for (uint32_t i = 0; i < 4; ++i) {
    const uint64_t nibble = selector >> (4 * i);
    const uint64_t byte = (bytes >> (8 * (nibble & 7))) & 255;
    result |= ((nibble & 8) == 0 ? byte : byte >= 128 ? 255 : 0) << (8 * i);
  }
  return result;
}

uint64_t evaluate_integer(const Instruction& instruction, uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
  const Scalar type = instruction.type;
  const uint32_t width = bits_of(type);
  const Wide x = integer_value(a, type);
  const Wide y = integer_value(b, type);
  const auto count = static_cast<uint32_t>(b);
  const auto fit = [&](Wide value) {
    return instruction.has(Flag::saturate) ? clamp_integer(value, type) : static_cast<uint64_t>(value);
  };
  switch (instruction.op) {
    case Op::add:
      return fit(x + y);
    case Op::subtract:
      return fit(x - y);
    case Op::multiply:
      return a * b;
    case Op::multiply_add:
      return a * b + c;
    case Op::divide:
      return y == 0 ? ~uint64_t{0} : static_cast<uint64_t>(x / y);
    case Op::remainder:
      return y == 0 ? ~uint64_t{0} : static_cast<uint64_t>(x % y);
    case Op::negate:
      return 0 - a;
    case Op::absolute:
      return x < 0 ? 0 - a : a;
    case Op::minimum:
      return x < y ? a : b;
    case Op::maximum:
      return x < y ? b : a;
    case Op::compare:
      return (instruction.relations & (x < y ? Relation::less : x == y ? Relation::equal : Relation::greater)) != 0;
    case Op::bit_and:
      return a & b;
    case Op::bit_or:
      return a | b;
    case Op::bit_xor:
      return a ^ b;
    case Op::bit_not:
      return ~a;
    case Op::shift_left:
      return count >= width ? 0 : a << count;
    case Op::shift_right:
      return static_cast<uint64_t>(x >> std::min(count, width));
    case Op::multiply_high:
      return static_cast<uint64_t>((static_cast<UnsignedWide>(x) * static_cast<UnsignedWide>(y)) >> width);
    case Op::multiply_wide:
      return static_cast<uint64_t>(x) * static_cast<uint64_t>(y);
    case Op::count_ones:
      return std::popcount(a & low_bits(width));
    case Op::highest_one:
      return static_cast<uint64_t>(63 - std::countl_zero(static_cast<uint64_t>(x < 0 ? ~x : x)));
    case Op::reverse_bits: {
      uint64_t reversed = 0;
      for (uint32_t i = 0; i < width; ++i) reversed = reversed << 1 | ((a >> i) & 1);
      return reversed;
    }
    case Op::extract_bits:
      return extract_field(a, count, static_cast<uint32_t>(c), type);
    case Op::insert_bits: {
      const auto first = static_cast<uint32_t>(c);
      if (first >= width) return a;
      const uint64_t field = low_bits(static_cast<uint32_t>(d)) << first;
      return (a & ~field) | ((b << first) & field);
    }
    default:
      return permute(b << 32 | (a & low_bits(32)), c);
  }
}

}  // namespace

Scalar result_type(const Instruction& instruction) {
  switch (instruction.op) {
    case Op::compare:
      return Scalar::boolean;
    case Op::multiply_wide:
      return static_cast<Scalar>(static_cast<int>(instruction.type) + 1);
    case Op::count_ones:
    case Op::highest_one:
      return instruction.type == Scalar::u64 || instruction.type == Scalar::s64 ? Scalar::u32 : instruction.type;
    default:
      return instruction.type;
  }
}

uint64_t evaluate(const Instruction& instruction, uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
  const uint64_t all = low_bits(bits_of(result_type(instruction)));
  if (instruction.op == Op::move) return a & all;
  if (instruction.op == Op::select) return ((c & 1) != 0 ? a : b) & all;
  if (instruction.op == Op::convert) {
    if (is_float(instruction.type) || is_float(instruction.from)) return convert_value(instruction, a) & all;
    const Wide value = integer_value(a, instruction.from);
    return (instruction.has(Flag::saturate) ? clamp_integer(value, instruction.type) : static_cast<uint64_t>(value)) &
           all;
  }
  return (is_float(instruction.type) ? evaluate_float(instruction, a, b, c)
                                     : evaluate_integer(instruction, a, b, c, d)) &
         all;
}

Instruction combining_step(const Instruction& instruction) {
  constexpr Op ops[] = {Op::add, Op::multiply, Op::minimum, Op::maximum, Op::bit_and, Op::bit_or, Op::bit_xor};
  Instruction step = instruction;
  step.op = instruction.combine < Combine::exchange ? ops[static_cast<int>(instruction.combine)] : Op::move;
  return step;
}

uint64_t combine_values(const Instruction& instruction, uint64_t old, uint64_t b, uint64_t c) {
  const uint64_t all = low_bits(bits_of(instruction.type));
  old &= all;
  b &= all;
  switch (instruction.combine) {
    case Combine::exchange:
      return b;
    case Combine::compare_exchange:
      return old == b ? c & all : old;
    case Combine::increment:
      return old >= b ? 0 : old + 1;
    case Combine::decrement:
      return old == 0 || old > b ? b : old - 1;
    default:
      return evaluate(combining_step(instruction), old, b);
  }
}

uint64_t identity_of(const Instruction& instruction) {
  const Scalar type = instruction.type;
  const uint64_t all = low_bits(bits_of(type));
  switch (instruction.combine) {
    case Combine::multiply:
      return is_float(type) ? encode_float(1, type) : 1;
    case Combine::minimum:
      return is_float(type) ? infinity_bits(type) : is_signed(type) ? all >> 1 : all;
    case Combine::maximum:
      return is_float(type) ? infinity_bits(type) | sign_bit(type) : is_signed(type) ? sign_bit(type) : 0;
    case Combine::bit_and:
      return all;
    default:
      return 0;
  }
}

}  // namespace twinbench::sim
