#include "harness/run/trace.hpp"

#include <fmt/core.h>

#include "twinbench/error.hpp"

namespace twinbench {
namespace {

constexpr uint64_t most_traced_values = 1024;
constexpr uint64_t most_traced_steps = 500;

Array download_exhibit(const Workspace& workspace, const Exhibit& shown, const std::vector<Operand>& operands) {
  Array array(shown.type, {shown.view.bytes / size_of(shown.type)});
  if (array.size() != 0) workspace.device().download(array.bytes().data(), workspace.memory().resolve(shown.view));
  if (shown.view.slot < operands.size() && operands[shown.view.slot].bytes() == shown.view.bytes) {
    array.reshape(operands[shown.view.slot].shape);
  }
  return array;
}

}  // namespace

Trace trace_plan(const Trial& trial, Device& device, const Plan& plan) {
  const std::vector<Operand>& operands = trial.operands();
  const Arrays& inputs = trial.inputs();
  if (inputs[0].size() > most_traced_values || plan.steps.size() > most_traced_steps) {
    throw Error(Failure::usage,
                fmt::format("--trace follows up to {} values through up to {} steps, not {} through {}",
                            most_traced_values, most_traced_steps, inputs[0].size(), plan.steps.size()));
  }
  Trace trace;
  for (size_t i = 0; i < inputs.size(); ++i) trace.inputs.push_back({operands[i].name, inputs[i].clone()});

  Workspace workspace(device, operands, plan.scratch_bytes);
  workspace.upload(inputs);
  Arrays before = workspace.download();
  Plan prefix{{}, plan.scratch_bytes};
  for (const Step& step : plan.steps) {
    prefix.steps.push_back(step);
    workspace.poison();
    device.prepare(prefix, workspace.memory())->run();

    const std::string label = step.label();
    TracedStep traced{label.substr(0, label.find('<'))};
    for (const Exhibit& item : step.exhibits)
      traced.buffers.push_back({item.name, download_exhibit(workspace, item, operands)});
    Arrays after = workspace.download();
    for (size_t i = 0; i < after.size() && step.exhibits.empty(); ++i) {
      if (difference(before[i], after[i]).identical()) continue;
      traced.buffers.push_back({operands[inputs.size() + i].name, after[i].clone()});
    }
    before = std::move(after);
    trace.steps.push_back(std::move(traced));
  }
  return trace;
}

}  // namespace twinbench
