#include "vulkan/executor.hpp"

#include <algorithm>
#include <cstring>

#include "twinbench/error.hpp"
#include "vulkan/bound_choice.hpp"

namespace twinbench::vulkan {
namespace {

/// Whether a step is given the memory that holds `gate`.
bool may_set(const Step& step, const View& gate) {
  const auto* dispatch = std::get_if<Dispatch>(&step.work);
  return dispatch != nullptr && std::ranges::any_of(dispatch->arguments, [&](const Argument& argument) {
           const auto* buffer = std::get_if<BufferArgument>(&argument);
           return buffer != nullptr && buffer->view.slot == gate.slot &&
                  gate.offset - buffer->view.offset < buffer->view.bytes;
         });
}

}  // namespace

std::vector<std::byte> first_kept(const Plan& plan) {
  std::vector<std::byte> bytes(plan.kept_bytes());
  for (const Step& step : plan.steps) {
    const auto* dispatch = std::get_if<Dispatch>(&step.work);
    if (dispatch != nullptr && step.gate.bytes != 0)
      std::memcpy(&bytes[step.gate.offset], dispatch->grid.data(), sizeof(Dim3));
  }
  return bytes;
}

PreparedPlan::PreparedPlan(const Context& context, Pipelines& pipelines, const Plan& plan, const Memory& memory,
                           Region placeholder)
    : context_(context), title_("twinbench " + plan.title), images_(context, memory) {
  auto unseen = plan.steps.begin();  // the steps from here on have had no barrier for indirect dispatches
  for (auto next = plan.steps.begin(); next != plan.steps.end();) {
    const auto position = size_t(next - plan.steps.begin());
    if (const Choice choice = choice_at({next, plan.steps.end()}); !choice.branches.empty()) {
      steps_.push_back({std::make_unique<BoundChoice>(context, pipelines, choice, memory, images_), position});
      for (const Step& step : choice.steps) add_distinct(resources_, pipelines.get(dispatch_of(step)).resources);
      next += std::ssize(choice.steps);
      continue;
    }
    const Step& step = *next++;
    images_.begin_step();
    if (const auto* dispatch = std::get_if<Dispatch>(&step.work)) {
      const Pipeline& pipeline = pipelines.get(*dispatch);
      auto bound = std::make_unique<BoundDispatch>(context, pipeline, *dispatch, memory, placeholder, images_);
      bool awaits_gate = false;
      if (step.gate.bytes != 0) {
        bound->take_grid_from(memory.resolve(step.gate));
        awaits_gate = std::any_of(unseen, next - 1, [&](const Step& earlier) { return may_set(earlier, step.gate); });
        if (awaits_gate) unseen = next - 1;
      }
      steps_.push_back({std::move(bound), position, false, awaits_gate, step.overlaps && !awaits_gate});
      add_distinct(resources_, pipeline.resources);
      continue;
    }
    const auto& native = std::get<Native>(step.work);
    const auto* work = dynamic_cast<const NativeCommands*>(native.work.get());
    if (work == nullptr) throw Error(Failure::unsupported, native.name + " does not run on Vulkan");
    steps_.push_back({work->bind(context, memory.resolve(native.views)), position, true});
  }
  copies_ = schedule_copies(plan, images_.uses());
}

void PreparedPlan::record(VkCommandBuffer commands) const {
  record_set_up(commands);
  context_.labelled(commands, title_, [&] { record_steps(commands); });
  record_read_back(commands);
}

void PreparedPlan::record_steps(VkCommandBuffer commands) const {
  for (size_t i = 0; i < steps_.size(); ++i) {
    const bool native = i != 0 && (steps_[i - 1].native || steps_[i].native);
    if (native || (i != 0 && !steps_[i].overlaps)) {
      (native ? device_barrier : steps_[i].awaits_gate ? indirect_barrier : compute_barrier)(context_, commands);
    }
    images_.record(copies_.before[steps_[i].position], commands);
    steps_[i].step->record(commands);
  }
}

void PreparedPlan::run() {
  if (!commands_) commands_.emplace(context_, [this](VkCommandBuffer commands) { record(commands); });
  commands_->run();
}

}  // namespace twinbench::vulkan
