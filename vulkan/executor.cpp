#include "vulkan/executor.hpp"

#include "twinbench/error.hpp"
#include "vulkan/bound_choice.hpp"

namespace twinbench::vulkan {

PreparedPlan::PreparedPlan(const Context& context, Pipelines& pipelines, const Plan& plan, const Memory& memory,
                           Region placeholder)
    : context_(context), title_("twinbench " + plan.title), images_(context, memory) {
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
      steps_.push_back(
          {std::make_unique<BoundDispatch>(context, pipeline, *dispatch, memory, placeholder, images_), position});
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
    if (i != 0) (steps_[i - 1].native || steps_[i].native ? device_barrier : compute_barrier)(context_, commands);
    images_.record(copies_.before[steps_[i].position], commands);
    steps_[i].step->record(commands);
  }
}

void PreparedPlan::run() {
  if (!commands_) commands_.emplace(context_, [this](VkCommandBuffer commands) { record(commands); });
  commands_->run();
}

}  // namespace twinbench::vulkan
