// Inlining leaves a register for every value and a move for every store. The machine's speed depends on having few.
#include <algorithm>

#include "simulator/spirv/lowering.hpp"

namespace twinbench::sim::spirv {
namespace {

bool is_transfer(const Instruction& instruction) { return instruction.op == Op::jump || instruction.op == Op::branch; }

/// Those with an effect beyond their results, and all that they depend on. Even a load that is discarded is checked.
std::vector<bool> needed_instructions(const Program& program) {
  const std::vector<Instruction>& code = program.code;
  std::vector<std::vector<uint32_t>> writers(program.register_count);
  std::vector<uint32_t> pending;
  for (uint32_t at = 0; at < code.size(); ++at) {
    (code[at].op <= Op::undefined_if ? writers[code[at].out[0].index()] : pending).push_back(at);
  }
  std::vector<bool> needed(code.size());
  while (!pending.empty()) {
    const uint32_t at = pending.back();
    pending.pop_back();
    needed[at] = true;
    for (const Operand operand : code[at].in) {
      if (!operand.is_register()) continue;
      pending.insert(pending.end(), writers[operand.index()].begin(), writers[operand.index()].end());
      writers[operand.index()].clear();
    }
  }
  // A jump to the next instruction that is kept does nothing.
  for (size_t at = code.size(), next = at; at-- > 0;) {
    if (code[at].op == Op::jump && code[at].index > at && code[at].index <= next) needed[at] = false;
    if (needed[at]) next = at;
  }
  return needed;
}

void remove_needless(Program& program) {
  const std::vector<bool> needed = needed_instructions(program);
  std::vector<uint32_t> moved_to;
  std::vector<Instruction> kept;
  for (size_t at = 0; at <= needed.size(); ++at) {
    moved_to.push_back(uint32_t(kept.size()));
    if (at < needed.size() && needed[at]) kept.push_back(program.code[at]);
  }
  for (Instruction& instruction : kept) {
    if (is_transfer(instruction)) instruction.index = moved_to[instruction.index];
  }
  program.code = std::move(kept);
}

void for_each_register(Instruction& instruction, const std::function<void(Operand&)>& visit) {
  for (Operand& operand : instruction.in) {
    if (operand.is_register()) visit(operand);
  }
  for (Operand& operand : instruction.out) {
    if (operand.is_register()) visit(operand);
  }
}

/// A register lives from its first mention to its last, and to the end of any loop that it enters. That suffices, since
/// every path to a read passes a write, and does not go back to before the first mention in between.
void share_registers(Program& program) {
  std::vector<Instruction>& code = program.code;
  constexpr uint32_t none = ~0U;
  std::vector<uint32_t> first(program.register_count, none);
  std::vector<uint32_t> last(program.register_count);
  for (uint32_t at = 0; at < code.size(); ++at) {
    for_each_register(code[at], [&](const Operand& operand) {
      first[operand.index()] = std::min(first[operand.index()], at);
      last[operand.index()] = at;
    });
    if (!is_transfer(code[at])) continue;
    const uint32_t header = code[at].index;
    for (uint32_t inside = header; inside < at; ++inside) {
      for_each_register(code[inside], [&](const Operand& operand) {
        if (first[operand.index()] < header) last[operand.index()] = at;
      });
    }
  }
  std::vector<std::vector<uint32_t>> freed_after(code.size());
  std::vector<uint32_t> renamed(program.register_count, none);
  std::vector<uint32_t> free;
  program.register_count = 0;
  for (uint32_t at = 0; at < code.size(); ++at) {
    for_each_register(code[at], [&](Operand& operand) {
      uint32_t& number = renamed[operand.index()];
      if (number == none) {
        if (free.empty()) free.push_back(program.register_count++);
        number = free.back();
        free.pop_back();
        freed_after[last[operand.index()]].push_back(number);
      }
      operand = {number};
    });
    free.insert(free.end(), freed_after[at].begin(), freed_after[at].end());
  }
}

}  // namespace

void compact(Program& program) {
  remove_needless(program);
  share_registers(program);
}

}  // namespace twinbench::sim::spirv
