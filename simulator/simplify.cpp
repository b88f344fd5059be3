#include "simulator/simplify.hpp"

#include <algorithm>
#include <map>

#include "simulator/machine/arithmetic.hpp"

namespace twinbench::sim {
namespace {

uint32_t result_bits(const Instruction& instruction) {
  if (instruction.op == Op::special) return 32;
  if (is_arithmetic(instruction.op)) return bits_of(result_type(instruction));
  return instruction.op == Op::load || instruction.op == Op::atomic || instruction.op == Op::shuffle
             ? bits_of(instruction.type)
             : 64;
}

class Simplifier {
 public:
  explicit Simplifier(Program& program) : program_(program), registers_(program.register_count) {
    for (const Instruction& instruction : program.code) {
      for (const Operand out : instruction.out) {
        if (out.is_register())
          registers_[out.index()].widest = std::max(registers_[out.index()].widest, result_bits(instruction));
      }
    }
    for (const MatrixProduct& product : program.matrix_products) {
      for (const MatrixProduct::Element& element : product.d) registers_[element.value.index()].widest = 64;
    }
  }

  void run() {
    std::vector<bool> is_target(program_.code.size() + 1);
    for (const Instruction& instruction : program_.code) {
      if (instruction.op == Op::jump || instruction.op == Op::branch) is_target[instruction.index] = true;
    }
    for (size_t i = 0; i < program_.code.size(); ++i) {
      if (is_target[i]) forget_all();
      simplify_one(program_.code[i]);
      if (program_.code[i].op == Op::matrix_product) forget_all();
    }
  }

 private:
  // An operand as it was at some time.
  struct Held {
    Operand operand;
    uint32_t written_at = 0;
  };

  struct RegisterState {
    uint32_t widest = 0;  // of all its values, in bits
    uint32_t written_at = 0;
    Held copy_of;
    Held negation_of;
  };

  void forget_all() {
    run_start_ = ++now_;
    computed_.clear();
  }

  [[nodiscard]] Held held(Operand operand) const {
    return {operand, operand.is_register() ? registers_[operand.index()].written_at : 0};
  }
  [[nodiscard]] bool still_holds(const Held& value) const {
    return value.operand.present() && held(value.operand).written_at == value.written_at;
  }

  [[nodiscard]] const RegisterState* state_in_run(Operand operand) const {
    return operand.is_register() && registers_[operand.index()].written_at > run_start_ ? &registers_[operand.index()]
                                                                                        : nullptr;
  }

  [[nodiscard]] uint64_t value_of(Operand operand) const {
    return operand.is_constant() ? program_.constants[operand.index()] : 0;
  }

  // The operand that the instruction merely cuts to its type, if there is one.
  Operand passed_through(const Instruction& instruction) {
    const auto& in = instruction.in;
    if (instruction.op == Op::move) return in[0];
    if (instruction.op == Op::select && in[2].is_constant()) return in[(value_of(in[2]) & 1) != 0 ? 0 : 1];
    const Scalar from = instruction.op == Op::convert ? instruction.from : instruction.type;
    if (!is_arithmetic(instruction.op) || is_float(instruction.type) || is_float(from) || instruction.flags != 0)
      return {};
    const uint64_t all = low_bits(bits_of(from));
    const auto is = [&](size_t i, uint64_t bits) { return in[i].is_constant() && (value_of(in[i]) & all) == bits; };
    const bool divides = instruction.op == Op::divide || instruction.op == Op::remainder;
    if (std::none_of(in.begin(), in.end(), [](Operand operand) { return operand.is_register(); }) &&
        !(divides && is(1, 0))) {
      return program_.constant(
          evaluate(instruction, value_of(in[0]), value_of(in[1]), value_of(in[2]), value_of(in[3])));
    }
    switch (instruction.op) {
      case Op::convert:
        return bits_of(from) >= bits_of(instruction.type) || (!is_signed(from) && fits(in[0], bits_of(from)))
                   ? in[0]
                   : Operand{};
      case Op::add:
      case Op::bit_or:
      case Op::bit_xor:
        return is(0, 0) ? in[1] : is(1, 0) ? in[0] : Operand{};
      case Op::subtract:
        return is(1, 0) ? in[0] : Operand{};
      case Op::shift_left:
      case Op::shift_right:
        return in[1].is_constant() && value_of(in[1]) == 0 ? in[0] : Operand{};
      case Op::multiply:
        return is(1, 1) ? in[0] : Operand{};
      case Op::bit_and:
        return is(1, 0) ? in[1] : Operand{};
      default:
        return {};
    }
  }

  [[nodiscard]] bool fits(Operand operand, uint32_t bits) const {
    return operand.is_register() ? registers_[operand.index()].widest <= bits : value_of(operand) <= low_bits(bits);
  }

  // A register that already holds what the instruction computes. Otherwise the result's register will.
  Operand computed_before(const Instruction& instruction) {
    const bool reusable = instruction.op == Op::special
                              ? instruction.index != static_cast<uint32_t>(Special::clock)
                              : is_arithmetic(instruction.op) && !is_float(instruction.type) &&
                                    !is_float(instruction.from) && instruction.flags == 0;
    if (!reusable || instruction.op == Op::move) return {};
    std::array<uint64_t, 5> key{};
    for (size_t i = 0; i < 4; ++i) key[i] = uint64_t{instruction.in[i].code} << 32 | held(instruction.in[i]).written_at;
    for (const uint32_t field : {uint32_t(instruction.op), uint32_t(instruction.type), uint32_t(instruction.from),
                                 uint32_t{instruction.relations}, instruction.index}) {
      key[4] = key[4] << 8 | field;
    }
    Held& known = computed_[key];
    if (still_holds(known)) return known.operand;
    known = {instruction.out[0], now_};
    return {};
  }

  void simplify_one(Instruction& instruction) {
    ++now_;
    for (Operand& operand : instruction.in) {
      if (const RegisterState* state = state_in_run(operand); state != nullptr && still_holds(state->copy_of))
        operand = state->copy_of.operand;
    }
    if (const RegisterState* state = state_in_run(instruction.in[0]);
        instruction.op == Op::branch && state != nullptr && still_holds(state->negation_of)) {
      instruction.in[0] = state->negation_of.operand;
      instruction.flags ^= Flag::negated;
    }
    Held copy_of;
    Held negation_of;
    if (instruction.out[0].is_register()) {
      Operand source = passed_through(instruction);
      if (!source.present()) source = computed_before(instruction);
      if (source.present()) {
        const Scalar type = instruction.op == Op::special ? Scalar::u32 : result_type(instruction);
        if (source.is_constant()) source = program_.constant(value_of(source) & low_bits(bits_of(type)));
        instruction = {.op = Op::move,
                       .type = type,
                       .out = instruction.out,
                       .in = {source},
                       .file = instruction.file,
                       .line = instruction.line};
        if (fits(source, bits_of(type))) copy_of = held(source);
      }
      if (instruction.op == Op::bit_not && instruction.type == Scalar::boolean) negation_of = held(instruction.in[0]);
    }
    for (const Operand out : instruction.out) {
      if (out.is_register()) registers_[out.index()] = {registers_[out.index()].widest, now_, copy_of, negation_of};
    }
  }

  Program& program_;
  std::vector<RegisterState> registers_;
  std::map<std::array<uint64_t, 5>, Held> computed_;
  uint32_t now_ = 0;
  uint32_t run_start_ = 0;
};

}  // namespace

void simplify(Program& program) { Simplifier(program).run(); }

}  // namespace twinbench::sim
