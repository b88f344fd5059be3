#include "simulator/ptx/blocks.hpp"

#include <algorithm>

#include "simulator/ptx/tokens.hpp"

namespace twinbench::sim::ptx {
namespace {

constexpr uint32_t unreached = ~0U;
constexpr size_t max_loop_depth = 64;

std::vector<uint32_t> successors(const BasicBlock& block) {
  std::vector<uint32_t> targets;
  if (block.branch) targets.push_back(block.branch->index);
  if (block.next) targets.push_back(*block.next);
  // The search takes the last first, which keeps the order of the text where it can.
  std::sort(targets.begin(), targets.end());
  return targets;
}

std::vector<uint32_t> reverse_postorder(const std::vector<BasicBlock>& blocks) {
  std::vector<uint32_t> order{return_block};
  std::vector<bool> seen(blocks.size());
  seen[entry_block] = seen[return_block] = true;
  std::vector<std::pair<uint32_t, std::vector<uint32_t>>> stack{{entry_block, successors(blocks[entry_block])}};
  while (!stack.empty()) {
    auto& [block, left] = stack.back();
    if (left.empty()) {
      order.push_back(block);
      stack.pop_back();
      continue;
    }
    const uint32_t next = left.back();
    left.pop_back();
    if (!seen[next]) stack.emplace_back(next, successors(blocks[next]));
    seen[next] = true;
  }
  std::reverse(order.begin(), order.end());
  return order;
}

// Sorts the blocks by the ranks of the loops around them, outermost first, and then by their own rank. Adds a block at
// the end of each loop, through which all its backward branches go.
std::vector<uint32_t> order_blocks(std::vector<BasicBlock>& blocks) {
  std::vector<uint32_t> order = reverse_postorder(blocks);
  std::vector<uint32_t> ranks(blocks.size(), unreached);
  std::vector<std::vector<uint32_t>> predecessors(blocks.size());
  for (uint32_t rank = 0; rank < order.size(); ++rank) {
    ranks[order[rank]] = rank;
    for (const uint32_t next : successors(blocks[order[rank]])) predecessors[next].push_back(order[rank]);
  }
  std::vector<std::vector<uint32_t>> keys(blocks.size());
  const auto reached = static_cast<uint32_t>(order.size());
  for (uint32_t rank = 0; rank < reached; ++rank) {
    const uint32_t header = order[rank];
    keys[header].push_back(rank);
    if (keys[header].size() > max_loop_depth) not_implemented("loops that are nested more than 64 deep");
    std::vector<uint32_t> work;
    const auto latch = static_cast<uint32_t>(blocks.size());
    for (const uint32_t source : predecessors[header]) {
      if (ranks[source] < rank) continue;
      work.push_back(source);
      if (blocks[source].branch && blocks[source].branch->index == header) blocks[source].branch->index = latch;
      if (blocks[source].next == header) blocks[source].next = latch;
    }
    if (work.empty()) continue;
    blocks.push_back({.next = header, .file = blocks[work[0]].file, .line = blocks[work[0]].line});
    keys.push_back(keys[header]);
    keys.back().push_back(unreached);
    order.push_back(latch);
    while (!work.empty()) {
      const uint32_t block = work.back();
      work.pop_back();
      if (ranks[block] <= rank || (!keys[block].empty() && keys[block].back() == rank)) continue;
      keys[block].push_back(rank);
      work.insert(work.end(), predecessors[block].begin(), predecessors[block].end());
    }
  }
  std::sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) { return keys[a] < keys[b]; });
  return order;
}

}  // namespace

std::vector<CodeItem> lay_out(std::vector<BasicBlock> blocks) {
  const std::vector<uint32_t> order = order_blocks(blocks);
  std::vector<CodeItem> code;
  std::vector<uint32_t> starts(blocks.size());
  for (size_t i = 0; i < order.size(); ++i) {
    BasicBlock& block = blocks[order[i]];
    starts[order[i]] = static_cast<uint32_t>(code.size());
    code.insert(code.end(), block.items.begin(), block.items.end());
    const uint32_t following = i + 1 < order.size() ? order[i + 1] : unreached;
    if (block.branch && block.next && block.branch->index == following) {
      std::swap(block.branch->index, *block.next);
      block.branch->flags ^= Flag::negated;
    }
    if (block.branch) code.push_back({*block.branch});
    if (block.next && *block.next != following)
      code.push_back({{.op = Op::jump, .index = *block.next, .file = block.file, .line = block.line}});
  }
  for (CodeItem& item : code) {
    Instruction& instruction = item.instruction;
    if (instruction.op == Op::jump || instruction.op == Op::branch) instruction.index = starts[instruction.index];
  }
  return code;
}

}  // namespace twinbench::sim::ptx
