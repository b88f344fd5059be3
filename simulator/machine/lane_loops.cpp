// Loops over a subgroup's lanes for the commonest arithmetic. Each must give exactly what `evaluate` gives.
#include <algorithm>
#include <cmath>
#include <type_traits>

#include "simulator/machine/arithmetic.hpp"
#include "simulator/machine/steps.hpp"

namespace twinbench::sim {
namespace {

template <class T>
T lane_value(uint64_t bits) {
  if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<double>(bits);
  } else {
    return static_cast<T>(bits);
  }
}

template <class T>
uint64_t lane_bits(T value) {
  if constexpr (std::is_same_v<T, float>) {
    return std::isnan(value) ? 0x7fffffff : std::bit_cast<uint32_t>(value);
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<uint64_t>(value);
  } else if constexpr (std::is_same_v<T, bool>) {
    return value ? 1 : 0;
  } else {
    return static_cast<std::make_unsigned_t<T>>(value);
  }
}

template <class T, class Function>
void lane_loop(const MachineStep& step, uint64_t* registers, size_t width, LaneMask lanes) {
  const uint64_t* const a = registers + step.in[0] * width;
  const uint64_t* const b = registers + step.in[1] * width;
  const uint64_t* const c = registers + step.in[2] * width;
  uint64_t* const out = registers + step.out[0] * width;
  const auto result = [=](size_t lane) {
    return lane_bits(Function{}(lane_value<T>(a[lane]), lane_value<T>(b[lane]), lane_value<T>(c[lane])));
  };
  if (lanes != 0) {
    for (const uint32_t lane : LanesOf{lanes}) out[lane] = result(lane);
    return;
  }
  // Four reads before four writes, so that the compiler can use vectors although `out` may be an operand.
  for (size_t lane = 0; lane < width; lane += 4) {
    const uint64_t results[] = {result(lane), result(lane + 1), result(lane + 2), result(lane + 3)};
    out[lane] = results[0];
    out[lane + 1] = results[1];
    out[lane + 2] = results[2];
    out[lane + 3] = results[3];
  }
}

void general_lane_loop(const MachineStep& step, uint64_t* registers, size_t width, LaneMask lanes) {
  for (const uint32_t lane : LanesOf{lanes != 0 ? lanes : low_bits(static_cast<uint32_t>(width))}) {
    const auto operand = [&](size_t i) { return registers[step.in[i] * width + lane]; };
    registers[step.out[0] * width + lane] = evaluate(*step.instruction, operand(0), operand(1), operand(2), operand(3));
  }
}

template <class T, class Function>
LaneLoop loop_of(Function /*function*/) {
  return lane_loop<T, Function>;
}

template <class T>
LaneLoop comparison_loop(uint8_t relations) {
  if constexpr (std::is_integral_v<T>) {
    relations = relations == (Relation::less | Relation::greater) ? relations | Relation::unordered : relations;
  }
  switch (relations) {
    case Relation::less:
      return loop_of<T>([](T a, T b, T) { return a < b; });
    case Relation::less | Relation::equal:
      return loop_of<T>([](T a, T b, T) { return a <= b; });
    case Relation::equal:
      return loop_of<T>([](T a, T b, T) { return a == b; });
    case Relation::greater:
      return loop_of<T>([](T a, T b, T) { return a > b; });
    case Relation::greater | Relation::equal:
      return loop_of<T>([](T a, T b, T) { return a >= b; });
    case Relation::less | Relation::greater | Relation::unordered:
      return loop_of<T>([](T a, T b, T) { return a != b; });
    default:
      return general_lane_loop;
  }
}

// For what does not depend on the sign.
template <class U>
LaneLoop wrapping_loop(Op op) {
  using L = uint64_t;
  constexpr L all = low_bits(8 * sizeof(U));
  switch (op) {
    case Op::move:
      return loop_of<L>([](L a, L, L) { return a & all; });
    case Op::select:
      return loop_of<L>([](L a, L b, L c) { return (b ^ ((a ^ b) & (0 - (c & 1)))) & all; });
    case Op::add:
      return loop_of<L>([](L a, L b, L) { return (a + b) & all; });
    case Op::subtract:
      return loop_of<L>([](L a, L b, L) { return (a - b) & all; });
    case Op::multiply:
      return loop_of<U>([](U a, U b, U) { return a * b; });
    case Op::multiply_add:
      return loop_of<U>([](U a, U b, U c) { return a * b + c; });
    case Op::bit_and:
      return loop_of<L>([](L a, L b, L) { return a & b & all; });
    case Op::bit_or:
      return loop_of<L>([](L a, L b, L) { return (a | b) & all; });
    case Op::bit_xor:
      return loop_of<L>([](L a, L b, L) { return (a ^ b) & all; });
    case Op::bit_not:
      return loop_of<L>([](L a, L, L) { return ~a & all; });
    case Op::shift_left:
      return loop_of<U>([](U a, U b, U) { return uint32_t(b) < 8 * sizeof(U) ? a << uint32_t(b) : 0; });
    default:
      return general_lane_loop;
  }
}

template <class T>
LaneLoop integer_loop(const Instruction& instruction) {
  using U = std::make_unsigned_t<T>;
  constexpr uint32_t top = 8 * sizeof(T) - 1;
  switch (instruction.op) {
    case Op::compare:
      return comparison_loop<T>(instruction.relations);
    case Op::minimum:
      return loop_of<T>([](T a, T b, T) { return std::min(a, b); });
    case Op::maximum:
      return loop_of<T>([](T a, T b, T) { return std::max(a, b); });
    case Op::shift_right:
      return loop_of<T>([](T a, T b, T) { return uint32_t(b) <= top ? a >> uint32_t(b) : a >> top >> 1; });
    case Op::divide:
      return loop_of<T>([](T a, T b, T) {
        return b == 0 ? T(-1) : std::is_signed_v<T> && b == T(-1) ? T(0 - U(a)) : a / b;
      });
    case Op::remainder:
      return loop_of<T>([](T a, T b, T) { return b == 0 ? T(-1) : std::is_signed_v<T> && b == T(-1) ? 0 : a % b; });
    case Op::multiply_wide:
      return loop_of<T>([](T a, T b, T) { return uint64_t(a) * uint64_t(b); });
    default:
      return wrapping_loop<U>(instruction.op);
  }
}

template <class F>
LaneLoop float_loop(const Instruction& instruction) {
  switch (instruction.op) {
    case Op::add:
      return loop_of<F>([](F a, F b, F) { return a + b; });
    case Op::subtract:
      return loop_of<F>([](F a, F b, F) { return a - b; });
    case Op::multiply:
      return loop_of<F>([](F a, F b, F) { return a * b; });
    case Op::divide:
      return loop_of<F>([](F a, F b, F) { return a / b; });
    case Op::multiply_add:
      return loop_of<F>([](F a, F b, F c) { return std::fma(a, b, c); });
    case Op::compare:
      return comparison_loop<F>(instruction.relations);
    default:
      return general_lane_loop;
  }
}

LaneLoop boolean_loop(Op op) {
  using L = uint64_t;
  switch (op) {
    case Op::move:
      return loop_of<L>([](L a, L, L) { return a & 1; });
    case Op::bit_and:
      return loop_of<L>([](L a, L b, L) { return a & b & 1; });
    case Op::bit_or:
      return loop_of<L>([](L a, L b, L) { return (a | b) & 1; });
    case Op::bit_xor:
      return loop_of<L>([](L a, L b, L) { return (a ^ b) & 1; });
    case Op::bit_not:
      return loop_of<L>([](L a, L, L) { return ~a & 1; });
    default:
      return general_lane_loop;
  }
}

LaneLoop conversion_loop(Scalar from, Scalar to) {
  if (to == Scalar::f32 && from == Scalar::s32)
    return loop_of<int32_t>([](int32_t a, int32_t, int32_t) { return float(a); });
  if (is_float(from) || is_float(to) || bits_of(from) < 32 || bits_of(to) < 32) return general_lane_loop;
  if (from == Scalar::s32 && bits_of(to) == 64)
    return loop_of<int32_t>([](int32_t a, int32_t, int32_t) { return int64_t{a}; });
  return bits_of(from) == 32 || bits_of(to) == 32 ? wrapping_loop<uint32_t>(Op::move)
                                                  : wrapping_loop<uint64_t>(Op::move);
}

}  // namespace

LaneLoop choose_lane_loop(const Instruction& instruction) {
  const Op op = instruction.op;
  if (op == Op::move || op == Op::select) {
    if (bits_of(instruction.type) == 32) return wrapping_loop<uint32_t>(op);
    if (bits_of(instruction.type) == 64) return wrapping_loop<uint64_t>(op);
  }
  if (instruction.has(Flag::flush_subnormals | Flag::saturate) || instruction.rounding != Rounding::nearest_even) {
    return general_lane_loop;
  }
  if (op == Op::convert) return conversion_loop(instruction.from, instruction.type);
  switch (instruction.type) {
    case Scalar::boolean:
      return boolean_loop(op);
    case Scalar::u32:
      return integer_loop<uint32_t>(instruction);
    case Scalar::s32:
      return integer_loop<int32_t>(instruction);
    case Scalar::u64:
      return integer_loop<uint64_t>(instruction);
    case Scalar::s64:
      return integer_loop<int64_t>(instruction);
    case Scalar::f32:
      return float_loop<float>(instruction);
    case Scalar::f64:
      return float_loop<double>(instruction);
    default:
      return general_lane_loop;
  }
}

}  // namespace twinbench::sim
