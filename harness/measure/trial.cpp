#include "harness/measure/trial.hpp"

#include <algorithm>
#include <cmath>

#include "harness/base/lists.hpp"
#include "harness/base/text.hpp"
#include "harness/problems/toolkit.hpp"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

bool has_special_floats(const Array& array) {
  const auto special = [](auto x) {
    return std::isnan(x) || std::fpclassify(x) == FP_SUBNORMAL || (x == 0 && std::signbit(x));
  };
  return is_float(array.type()) && size_of(array.type()) >= 4 &&
         with_float_type(array.type(), [&]<class T>(T) { return std::ranges::any_of(array.as<T>(), special); });
}

}  // namespace

bool OutputCheck::passed() const {
  return damage.empty() && findings.empty() && std::ranges::all_of(outputs, &Comparison::passed);
}

uint64_t OutputCheck::flushed() const {
  uint64_t total = 0;
  for (const Comparison& output : outputs) total += output.flushed;
  return total;
}

std::string OutputCheck::summary() const {
  std::vector<std::string> faults = map_each(findings, &Finding::headline);
  for (const Comparison& output : outputs) {
    if (!output.passed()) faults.push_back(output.summary());
  }
  faults.insert(faults.end(), damage.begin(), damage.end());
  return join(faults, "; ");
}

std::string OutputCheck::report(const std::string& command) const {
  std::string text;
  for (const Finding& finding : findings) text += finding.headline() + ": " + finding.message + "\n";
  for (const Comparison& output : outputs) {
    if (!output.passed()) text += output.report();
  }
  for (const std::string& fault : damage) text += fault + "\n";
  if (!text.empty() && !command.empty()) text += "to reproduce: " + command + "\n";
  return text;
}

Trial::Trial(const Problem& problem, Instance instance) : problem_(&problem), instance_(std::move(instance)) {
  const bool counted = task().given(option::count).has_value();
  Instance part = counted ? counted_part(problem, instance_) : Instance();
  Instance& solved = counted ? part : instance_;
  expected_ = problem.reference(solved);
  operands_ = find_algorithm(problem.name).operands(task());
  for (const Array& input : solved.inputs) useful_bytes_ += input.bytes().size();
  for (const Expected& output : expected_) useful_bytes_ += output.values.bytes().size();
  if (problem.useful_bytes != nullptr) useful_bytes_ = problem.useful_bytes(solved, expected_);
}

uint64_t Trial::host_bytes_needed(const std::vector<Operand>& operands) {
  uint64_t inputs = 0;
  uint64_t outputs = 0;
  for (const Operand& operand : operands) (operand.output ? outputs : inputs) += operand.bytes();
  // The reference and two results. Then the bounds: one for each element, or `Tolerance::some` for a long result.
  return inputs + 3 * outputs + std::min(outputs, 2 * inputs);
}

OutputCheck Trial::judge(Arrays& outputs, bool may_flush) const {
  if (outputs.size() != expected_.size()) {
    throw Error(Failure::usage, problem_->name + " has " + std::to_string(expected_.size()) + " outputs, not " +
                                    std::to_string(outputs.size()));
  }
  for (size_t i = 0; task().given(option::count) && i < outputs.size(); ++i) {
    if (operands_.at(inputs().size() + i).counted)
      outputs[i].reshape({std::min(task()[option::count], outputs[i].size())});
  }
  if (problem_->settle != nullptr) problem_->settle(task(), outputs);
  OutputCheck verdict;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::string& name = operands_.at(inputs().size() + i).name;
    verdict.outputs.push_back(compare(name, outputs[i], expected_[i].values, expected_[i].tolerance, may_flush));
  }
  return verdict;
}

OutputCheck Trial::judge(Arrays& outputs, const Device& device) const {
  return judge(outputs, device.capabilities().api == Api::vulkan);
}

Outcome Trial::inspect(const Workspace& workspace) const {
  Outcome outcome{workspace.download(), {}};
  outcome.verdict = judge(outcome.outputs, workspace.device());
  outcome.verdict.damage = workspace.damage(inputs());
  outcome.verdict.findings = workspace.simulator_findings(outcome.outputs);
  return outcome;
}

void Trial::excuse_library(const Device& device, const Plan& plan, const OutputCheck& verdict) const {
  if (verdict.passed() || !verdict.damage.empty() || device.capabilities().api != Api::cuda) return;
  const auto is_native = [](const Step& step) { return std::holds_alternative<Native>(step.work); };
  if (std::ranges::none_of(plan.steps, is_native) || std::ranges::none_of(inputs(), has_special_floats)) return;
  throw Error(
      Failure::unsupported,
      "the library has its own rules for NaNs, -0 and subnormals, and gave another answer (" + verdict.summary() + ")");
}

Outcome Trial::run(Workspace& workspace, const Plan& plan) const {
  workspace.arrange(operands_, plan.scratch_bytes);
  workspace.upload(inputs());
  prepare_exposed(workspace.device(), plan, workspace.memory())->run();
  Outcome outcome = inspect(workspace);
  excuse_library(workspace.device(), plan, outcome.verdict);
  return outcome;
}

Outcome Trial::run(Device& device, const Plan& plan) const {
  Workspace workspace(device);
  return run(workspace, plan);
}

}  // namespace twinbench
