#include "vulkan/bound_choice.hpp"

#include <algorithm>

#include "params/core.h"
#include "twinbench/plan_builder.hpp"
#include "vulkan/commands.hpp"
#include "vulkan/memory.hpp"

namespace twinbench::vulkan {
namespace {

constexpr uint64_t gate_bytes = uint64_t{GATE_WORDS} * 4;

/// One for each step, in order.
std::vector<uint32_t> gates_of(const Choice& choice) {
  std::vector<uint32_t> words;
  for (const Branch& branch : choice.branches) {
    for (const Step& step : branch.steps) {
      const Dim3& grid = dispatch_of(step).grid;
      const auto gate = words.insert(words.end(), GATE_WORDS, 0);
      gate[GATE_LEAST] = branch.range.least;
      gate[GATE_MOST] = branch.range.most;
      gate[GATE_GROUPS] = grid[0];
      std::ranges::copy(grid, gate + GATE_GRID);
    }
  }
  return words;
}

}  // namespace

BoundChoice::BoundChoice(const Context& context, Pipelines& pipelines, const Choice& choice, const Memory& memory,
                         PlanImages& images)
    : context_(context) {
  const std::vector<uint32_t> words = gates_of(choice);
  gates_ = allocate_holding(context, std::as_bytes(std::span(words)));
  uint32_t gates = 0;
  for (const Branch& branch : choice.branches) {
    size_t rank = 0;
    for (const Step& step : branch.steps) {
      if (&step != branch.steps.data() && !step.overlaps) ++rank;
      ranks_.resize(std::max(ranks_.size(), rank + 1));
      const Dispatch& dispatch = dispatch_of(step);
      const uint64_t start = gates++ * gate_bytes;
      images.begin_step();
      ranks_[rank].push_back(
          std::make_unique<BoundDispatch>(context, pipelines.get(dispatch), dispatch, memory, Region{}, images));
      ranks_[rank].back()->take_grid_from(gates_.region().slice(start + uint64_t{GATE_GRID} * 4, sizeof(Dim3)));
    }
  }
  const Memory own{{memory.resolve(choice.branches[0].range.count), gates_.region()}};
  const Dispatch choose{{"core/choose", Type::u32},
                        {uint32_t(ceil_div(gates, CHOOSE_THREADS)), 1, 1},
                        {CHOOSE_THREADS, 1, 1},
                        {address({0, 0, 4}), address({1, 0, gates_.bytes()}), value(ChooseParams{0, gates})}};
  choose_ = std::make_unique<BoundDispatch>(context, pipelines.get(choose), choose, own, Region{}, images);
}

void BoundChoice::record(VkCommandBuffer commands) const {
  choose_->record(commands);
  indirect_barrier(context_, commands);
  for (size_t rank = 0; rank < ranks_.size(); ++rank) {
    if (rank != 0) compute_barrier(context_, commands);
    for (const auto& dispatch : ranks_[rank]) dispatch->record(commands);
  }
}

}  // namespace twinbench::vulkan
