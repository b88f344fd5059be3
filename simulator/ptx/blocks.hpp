// A function's basic blocks, and the order in which the machine needs them.
#pragma once

#include <optional>
#include <vector>

#include "simulator/instruction.hpp"

namespace twinbench::sim::ptx {

struct Function;

/// An instruction, or the place of a call.
struct CodeItem {
  Instruction instruction;
  const Function* callee = nullptr;
};

struct BasicBlock {
  std::vector<CodeItem> items;
  std::optional<Instruction> branch;  ///< Its `index` is a block.
  std::optional<uint32_t> next;       ///< Where the other lanes go. With none, the last item ends the thread.
  uint16_t file = 0;                  ///< Of the jump to `next`.
  uint32_t line = 0;
};

constexpr uint32_t entry_block = 0;
constexpr uint32_t return_block = 1;

/// Puts each block after those that lead to it, keeps loops together, and gives each loop one backward branch, so that
/// lanes meet again as early as they can. Jumps then hold positions in the result, whose end stands for returning.
std::vector<CodeItem> lay_out(std::vector<BasicBlock> blocks);

}  // namespace twinbench::sim::ptx
