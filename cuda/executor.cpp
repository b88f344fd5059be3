#include "cuda/executor.hpp"

#include "cuda/bound_choice.hpp"
#include "twinbench/error.hpp"

namespace twinbench::cuda {

PreparedPlan::PreparedPlan(int ordinal, cudaStream_t own_stream, Functions& functions, const Plan& plan,
                           const Memory& memory)
    : ordinal_(ordinal), own_stream_(own_stream), plan_resources_(memory, own_stream) {
  bool follows_launch = false;
  for (auto next = plan.steps.begin(); next != plan.steps.end();) {
    if (const Choice choice = choice_at({next, plan.steps.end()}); !choice.branches.empty()) {
      const auto bound = std::make_shared<BoundChoice>(choice, functions, memory, plan_resources_, own_stream);
      for (const Step& step : choice.steps) add_distinct(resources_, functions.get(dispatch_of(step).kernel).resources);
      steps_.emplace_back([bound](cudaStream_t stream) { bound->enqueue(stream); });
      steps_.resize(steps_.size() + choice.steps.size() - 1, [](cudaStream_t) {});
      next += std::ssize(choice.steps);
      follows_launch = false;
      continue;
    }
    const Step& step = *next++;
    plan_resources_.begin_step();
    if (const auto* dispatch = std::get_if<Dispatch>(&step.work)) {
      const Function& function = functions.get(dispatch->kernel);
      const auto bound = std::make_shared<BoundDispatch>(function, *dispatch, memory, plan_resources_);
      steps_.emplace_back([bound, follows_launch](cudaStream_t stream) { bound->enqueue(stream, follows_launch); });
      follows_launch = true;
      add_distinct(resources_, function.resources);
      continue;
    }
    const auto& native = std::get<Native>(step.work);
    const auto* call = dynamic_cast<const NativeCall*>(native.work.get());
    if (call == nullptr) throw Error(Failure::unsupported, native.name + " does not run on CUDA");
    steps_.push_back(call->bind(memory.resolve(native.views)));
    follows_launch = false;
  }
  copies_ = schedule_copies(plan, plan_resources_.uses());
}

void PreparedPlan::enqueue_steps(cudaStream_t stream) const {
  for (size_t i = 0; i < steps_.size(); ++i) {
    plan_resources_.enqueue(copies_.before[i], stream);
    steps_[i](stream);
  }
}

void PreparedPlan::enqueue(cudaStream_t stream) const {
  enqueue_set_up(stream);
  enqueue_steps(stream);
  enqueue_read_back(stream);
}

void PreparedPlan::run() {
  check(cudaSetDevice(ordinal_), "cudaSetDevice");
  if (!graph_) graph_.emplace(own_stream_, [this] { enqueue(own_stream_); });
  graph_->run();
}

}  // namespace twinbench::cuda
