#include "simulator/machine/steps.hpp"

#include <algorithm>
#include <utility>

#include "simulator/machine/arithmetic.hpp"

namespace twinbench::sim {
namespace {

constexpr uint32_t no_slot = ~0U;

bool is_jump(const Instruction& instruction) { return instruction.op == Op::jump || instruction.op == Op::branch; }

bool only_gives_a_value(const Instruction& instruction) { return instruction.op <= Op::undefined_if; }

template <class Visit>
void for_each_matrix_register(const Program& program, Visit visit) {
  for (const MatrixProduct& product : program.matrix_products) {
    for (const auto* matrix : {&product.a, &product.b, &product.c, &product.d}) {
      for (const MatrixProduct::Element& element : *matrix) {
        if (element.value.is_register()) visit(element.value.index());
      }
    }
  }
}

// The registers that an instruction with an effect depends on.
std::vector<bool> needed_registers(const Program& program) {
  std::vector<bool> needed(program.register_count);
  std::vector<std::vector<const Instruction*>> writers(program.register_count);
  std::vector<uint32_t> work;
  const auto need = [&](uint32_t index) {
    if (!needed[index]) work.push_back(index);
    needed[index] = true;
  };
  const auto need_operands = [&](const Instruction& instruction) {
    for (const Operand operand : instruction.in) {
      if (operand.is_register()) need(operand.index());
    }
  };
  for_each_matrix_register(program, need);
  for (const Instruction& instruction : program.code) {
    if (!only_gives_a_value(instruction)) {
      need_operands(instruction);
    } else if (instruction.out[0].is_register()) {
      writers[instruction.out[0].index()].push_back(&instruction);
    }
  }
  while (!work.empty()) {
    const uint32_t index = work.back();
    work.pop_back();
    for (const Instruction* writer : writers[index]) need_operands(*writer);
  }
  return needed;
}

class StepBuilder {
 public:
  explicit StepBuilder(const Program& program) : program_(program), needed_(needed_registers(program)) {
    steps_.first_register = Steps::first_constant + static_cast<uint32_t>(program.constants.size());
    steps_.slot_count = steps_.first_register + 1;
    steps_.lasting_slots.assign(program.register_count, no_slot);
    slots_.assign(program.register_count, no_slot);
  }

  Steps build() && {
    static const Instruction last{.op = Op::exit};
    const std::vector<Instruction>& code = program_.code;
    place_lasting_registers();
    // Backwards, a short-lived register takes a slot at its last read, and gives it back at its write.
    std::vector<uint32_t> steps_from(code.size() + 1, 1);
    steps_.list.push_back({.instruction = &last});
    for (size_t i = code.size(); i-- > 0;) {
      add_step(code[i]);
      steps_from[i] = static_cast<uint32_t>(steps_.list.size());
    }
    std::reverse(steps_.list.begin(), steps_.list.end());
    for (MachineStep& step : steps_.list) {
      if (is_jump(*step.instruction)) step.target = steps_from[0] - steps_from.at(step.instruction->index);
    }
    return std::move(steps_);
  }

 private:
  void add_step(const Instruction& instruction) {
    const Operand out = instruction.out[0];
    const bool used =
        out.is_register() && (steps_.lasting_slots[out.index()] != no_slot || slots_[out.index()] != no_slot);
    if (only_gives_a_value(instruction) && !used) return;
    const bool divides = instruction.op == Op::divide || instruction.op == Op::remainder;
    steps_.list.push_back({.compute = is_arithmetic(instruction.op) ? choose_lane_loop(instruction) : nullptr,
                           .instruction = &instruction,
                           .result_used = used,
                           .divides_integers = divides && !is_float(instruction.type)});
    place_operands(steps_.list.back());
  }

  // A register lasts if it is read before it is written in some run of instructions that is entered only at its top.
  void place_lasting_registers() {
    const auto make_lasting = [&](uint32_t index) {
      if (steps_.lasting_slots[index] == no_slot) steps_.lasting_slots[index] = steps_.slot_count++;
    };
    for_each_matrix_register(program_, make_lasting);
    std::vector<bool> is_target(program_.code.size() + 1);
    for (const Instruction& instruction : program_.code) {
      if (is_jump(instruction)) is_target.at(instruction.index) = true;
    }
    std::vector<uint32_t> written_in(program_.register_count);
    uint32_t run = 1;
    for (size_t i = 0; i < program_.code.size(); ++i) {
      const Instruction& instruction = program_.code[i];
      if (is_target[i]) ++run;
      if (only_gives_a_value(instruction) && !(instruction.out[0].is_register() && needed_[instruction.out[0].index()]))
        continue;
      for (const Operand operand : instruction.in) {
        if (operand.is_register() && written_in[operand.index()] != run) make_lasting(operand.index());
      }
      for (const Operand operand : instruction.out) {
        if (operand.is_register()) written_in[operand.index()] = run;
      }
    }
  }

  void place_operands(MachineStep& step) {
    const Instruction& instruction = *step.instruction;
    std::vector<uint32_t> freed;
    for (size_t i = 0; i < step.out.size(); ++i) {
      step.out[i] = steps_.first_register;
      if (!instruction.out[i].is_register()) continue;
      const uint32_t index = instruction.out[i].index();
      if (steps_.lasting_slots[index] != no_slot) {
        step.out[i] = steps_.lasting_slots[index];
      } else if (slots_[index] != no_slot) {
        step.out[i] = std::exchange(slots_[index], no_slot);
        freed.push_back(step.out[i]);
      }
    }
    for (size_t i = 0; i < step.in.size(); ++i) {
      const Operand operand = instruction.in[i];
      if (operand.is_constant()) step.in[i] = Steps::first_constant + operand.index();
      if (operand.is_register()) step.in[i] = slot_to_read(operand.index());
    }
    free_.insert(free_.end(), freed.begin(), freed.end());
  }

  uint32_t slot_to_read(uint32_t index) {
    if (steps_.lasting_slots[index] != no_slot) return steps_.lasting_slots[index];
    if (slots_[index] == no_slot) {
      if (free_.empty()) free_.push_back(steps_.slot_count++);
      slots_[index] = free_.back();
      free_.pop_back();
    }
    return slots_[index];
  }

  const Program& program_;
  std::vector<bool> needed_;
  Steps steps_;
  std::vector<uint32_t> slots_;
  std::vector<uint32_t> free_;
};

}  // namespace

Steps prepare_steps(const Program& program) { return StepBuilder(program).build(); }

}  // namespace twinbench::sim
