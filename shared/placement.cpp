#include "placement.hpp"

#include <algorithm>

#include "twinbench/error.hpp"

namespace twinbench {
namespace {

size_t input_count(const std::vector<Operand>& operands) {
  return size_t(std::ranges::count(operands, false, &Operand::output));
}

}  // namespace

std::vector<Operand> with_count(const Task& task, std::vector<Operand> operands) {
  if (!task.given(option::count)) return operands;
  if (task[option::count] > UINT32_MAX) throw Error(Failure::usage, "a count on the device has 32 bits");
  operands.insert(operands.begin() + ptrdiff_t(input_count(operands)), {"count on the device", false, Type::u32, {}});
  return operands;
}

void plan_placed(PlanBuilder& plan, const Planner& planner, const Task& task, const std::vector<Operand>& operands,
                 std::vector<View> views) {
  const size_t inputs = input_count(operands);
  const View count = task.given(option::count) ? views[inputs - 1] : View{};
  const auto move = [&](size_t i, View source, View target) {
    plan.move(source, target, operands[i].type, operands[i].counted ? count : View{});
  };
  for (size_t i = inputs; task[option::in_place] && i < operands.size(); ++i) {
    const std::optional<size_t> input = operands[i].replaces;
    if (!input) continue;
    move(i, views[*input], views[i]);
    views[*input] = views[i];
  }

  std::vector<View> staged = views;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Operand& operand = operands[i];
    if (views[i].aligned || operand.any_alignment || operand.shape.empty()) continue;
    const std::optional<size_t> input = operand.replaces;
    staged[i] = input && views[*input] == views[i] ? staged[*input] : plan.scratch(views[i].bytes);
    if (!operand.output || operand.partly_written) move(i, views[i], staged[i]);
  }
  std::vector<View> ordered = staged;
  if (count.bytes != 0)
    std::rotate(ordered.begin() + ptrdiff_t(inputs) - 1, ordered.begin() + ptrdiff_t(inputs), ordered.end());
  planner(plan, task, ordered);
  for (size_t i = inputs; i < operands.size(); ++i) {
    if (staged[i] != views[i]) move(i, staged[i], views[i]);
  }
}

}  // namespace twinbench
