// select: its operands and its planner.
#include <algorithm>

#include "algorithms/catalogue.hpp"
#include "algorithms/tuned.hpp"
#include "params/select.h"

namespace twinbench {
namespace {

std::vector<Operand> select_operands(const Task& task) {
  std::vector<Operand> arrays{{"values", false, task.type, task.shape},
                              {"flags", false, Type::u32, task.shape},
                              {"selected", true, task.type, {element_count(task.shape)}}};
  for (Operand& array : arrays) array.counted = array.any_alignment = true;
  arrays.push_back({"count", true, Type::u32, {}});
  return with_count(task, std::move(arrays));
}

void plan_tuned_select(PlanBuilder& plan, const Task& task, Views views) {
  const Capabilities& device = plan.device();
  const uint32_t count = index32(element_count(task.shape));
  if (count == 0) return plan.fill(views[3], 0);
  const uint64_t tiles = ceil_div(count, uint64_t{SELECT_THREADS} * SELECT_ROWS);
  const uint64_t filling = uint64_t{processors_of(device)} * plan.setting("select.groups", 16, {4, 8, 16, 32, 64});
  const SelectParams p{count, uint32_t(std::clamp(filling, device.limited_loops ? ceil_div(tiles, 256) : 1, tiles))};
  const View marks = plan.scratch(tiles * SELECT_THREADS * 4);
  const View counts = plan.scratch(uint64_t{p.groups} * (1 + SELECT_THREADS / device.subgroup_width) * 4);
  const Argument live = counter(count_in(task, views));
  plan.launch({"select/mark", Type::u32, {SELECT_THREADS}}, p.groups, SELECT_THREADS,
              {address(views[1]), address(marks), address(counts), live, value(p)});
  plan.launch(
      {"select/compact", bits_of(task.type), {SELECT_THREADS}}, p.groups, SELECT_THREADS,
      {address(views[0]), address(marks), address(counts), address(views[2]), address(views[3]), live, value(p)});
  plan.exhibit("selected", views[2], task.type);
}

}  // namespace

Algorithm select_algorithm() {
  return {"select",
          "The values whose flags are not zero, in order",
          select_operands,
          {{"tuned", "Pack and count the flags, then place the values by ballots", every_type(), plan_tuned_select}},
          {&option::count}};
}

}  // namespace twinbench
