// What each instruction that only computes gives for one lane.
#pragma once

#include "simulator/instruction.hpp"

namespace twinbench::sim {

constexpr bool is_arithmetic(Op op) { return op <= Op::scale; }

constexpr int64_t sign_extend(uint64_t bits, uint32_t width) {
  return static_cast<int64_t>(bits << (64 - width)) >> (64 - width);
}

Scalar result_type(const Instruction& instruction);

uint64_t evaluate(const Instruction& instruction, uint64_t a, uint64_t b, uint64_t c = 0, uint64_t d = 0);
uint64_t evaluate_float(const Instruction& instruction, uint64_t a, uint64_t b, uint64_t c);
uint64_t convert_value(const Instruction& instruction, uint64_t a);

/// The arithmetic of an atomic or a subgroup operation. Those that have none, such as an exchange, give a move.
Instruction combining_step(const Instruction& instruction);
uint64_t combine_values(const Instruction& instruction, uint64_t old, uint64_t b, uint64_t c = 0);
uint64_t identity_of(const Instruction& instruction);

}  // namespace twinbench::sim
