#include "vulkan/bound_choice.hpp"

#include <cstring>

#include "params/core.h"
#include "twinbench/plan_builder.hpp"
#include "vulkan/commands.hpp"
#include "vulkan/memory.hpp"

namespace twinbench::vulkan {
namespace {

constexpr uint64_t gate_bytes = uint64_t{GATE_WORDS} * 4;
/// The host writes the gates once, with no use of the queue.
constexpr MemoryKind gate_memory{host_memory.required, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};

std::array<uint32_t, GATE_WORDS> gate_of(const CountRange& range, const Dim3& grid) {
  std::array<uint32_t, GATE_WORDS> gate{};
  gate[GATE_LEAST] = range.least;
  gate[GATE_MOST] = range.most;
  gate[GATE_GROUPS] = grid[0];
  std::copy(grid.begin(), grid.end(), gate.begin() + GATE_GRID);
  return gate;
}

}  // namespace

BoundChoice::BoundChoice(const Context& context, Pipelines& pipelines, const Choice& choice, const Memory& memory,
                         PlanImages& images)
    : context_(context) {
  void* mapped = nullptr;
  gates_ = allocate_buffer(context, choice.steps.size() * gate_bytes, gate_memory, &mapped);
  uint32_t gates = 0;
  for (const Branch& branch : choice.branches) {
    ranks_.resize(std::max(ranks_.size(), branch.steps.size()));
    for (size_t rank = 0; rank < branch.steps.size(); ++rank) {
      const Dispatch& dispatch = dispatch_of(branch.steps[rank]);
      const uint64_t start = gates++ * gate_bytes;
      std::memcpy(static_cast<std::byte*>(mapped) + start, gate_of(branch.range, dispatch.grid).data(), gate_bytes);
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
