// Follows undefined bits through arithmetic, closely enough that padding, masks and bit fields raise no alarm.
#include <algorithm>

#include "simulator/checks/definedness.hpp"
#include "simulator/machine/arithmetic.hpp"

namespace twinbench::sim {
namespace {

// A carry can reach every bit above the lowest undefined one.
uint64_t and_all_above(uint64_t bits) { return bits | (0 - bits); }

// Whether the comparison of two integers comes out the same whatever their undefined bits hold.
bool comparison_is_settled(const Instruction& instruction, uint64_t a, uint64_t b, uint64_t undefined_a,
                           uint64_t undefined_b) {
  const uint64_t all = low_bits(bits_of(instruction.type));
  const uint64_t sign = is_signed(instruction.type) ? all / 2 + 1 : 0;
  a = (a ^ sign) & all;
  b = (b ^ sign) & all;
  uint8_t possible = 0;
  if ((a & ~undefined_a) < (b | undefined_b)) possible |= Relation::less;
  if ((a | undefined_a) > (b & ~undefined_b)) possible |= Relation::greater;
  if (((a ^ b) & ~(undefined_a | undefined_b)) == 0) possible |= Relation::equal;
  return (possible & instruction.relations) == 0 || (possible & ~instruction.relations) == 0;
}

uint64_t undefined_integer_bits(const Instruction& instruction, const std::array<uint64_t, 4>& values,
                                const std::array<uint64_t, 4>& undefined) {
  constexpr uint64_t everything = ~uint64_t{0};
  const uint64_t all = low_bits(bits_of(instruction.type));
  const uint64_t a = values[0] & all;
  const uint64_t b = values[1] & all;
  const uint64_t in_a = undefined[0] & all;
  const uint64_t in_b = undefined[1] & all;
  const bool times_zero = (a | in_a) == 0 || (b | in_b) == 0;
  const auto any_of_32 = [](uint64_t bits) { return static_cast<uint32_t>(bits) != 0; };
  switch (instruction.op) {
    case Op::bit_and:
      return (in_a | in_b) & (a | in_a) & (b | in_b);
    case Op::bit_or:
      return (in_a | in_b) & (~a | in_a) & (~b | in_b);
    case Op::bit_xor:
    case Op::bit_not:
      return in_a | in_b;
    case Op::add:
      return in_a | in_b | (((a & ~in_a) + (b & ~in_b)) ^ ((a | in_a) + (b | in_b)));
    case Op::subtract:
      return in_a | in_b | (((a & ~in_a) - (b | in_b)) ^ ((a | in_a) - (b & ~in_b)));
    case Op::negate:
      return and_all_above(in_a);
    case Op::multiply:
    case Op::multiply_wide:
    case Op::multiply_add:
      return and_all_above((times_zero ? 0 : in_a | in_b) | (undefined[2] & all));
    case Op::compare:
      return comparison_is_settled(instruction, a, b, in_a, in_b) ? 0 : 1;
    // These move bits about, so they do the same to the undefined ones.
    case Op::reverse_bits:
    case Op::shift_left:
    case Op::shift_right:
    case Op::extract_bits:
      return any_of_32(undefined[1] | undefined[2]) ? everything : evaluate(instruction, in_a, values[1], values[2]);
    case Op::insert_bits:
    case Op::permute_bytes:
      return any_of_32(undefined[2] | undefined[3]) ? everything
                                                    : evaluate(instruction, in_a, in_b, values[2], values[3]);
    case Op::highest_one:
      return in_a == 0 || (!is_signed(instruction.type) && (a & ~in_a) > in_a) ? 0 : everything;
    default:
      return (in_a | in_b) != 0 ? everything : 0;
  }
}

}  // namespace

uint64_t undefined_result_bits(const Instruction& instruction, const std::array<uint64_t, 4>& values,
                               const std::array<uint64_t, 4>& undefined) {
  const uint64_t all = low_bits(bits_of(result_type(instruction)));
  if (instruction.op == Op::move) return undefined[0] & all;
  if (instruction.op == Op::select) {
    if ((undefined[2] & 1) != 0) return (undefined[0] | undefined[1] | (values[0] ^ values[1])) & all;
    return undefined[(values[2] & 1) != 0 ? 0 : 1] & all;
  }
  const Scalar type = instruction.op == Op::convert ? instruction.from : instruction.type;
  if (is_float(type) || is_float(instruction.type) || instruction.has(Flag::saturate)) {
    return ((undefined[0] | undefined[1] | undefined[2]) & low_bits(bits_of(type))) != 0 ? all : 0;
  }
  if (instruction.op == Op::convert) return evaluate(instruction, undefined[0], 0);
  return undefined_integer_bits(instruction, values, undefined) & all;
}

}  // namespace twinbench::sim
