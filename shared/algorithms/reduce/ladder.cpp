// reduce: the planners of its teaching variants.
#include "algorithms/ladders.hpp"
#include "params/ladders.h"

namespace twinbench {
namespace {

/// Runs `kernel` on its own totals until one is left. Each total stands for `fan_in` elements, and a workgroup writes
/// `totals_per_group` of them.
void reduce_by_levels(PlanBuilder& plan, const Task& task, Views views, const char* kernel, uint32_t fan_in,
                      uint32_t totals_per_group) {
  uint32_t count = index32(element_count(task.shape));
  if (count == 0) return plan.fill(views[1], 0);
  View source = views[0];
  do {
    const auto left = uint32_t(ceil_div(count, fan_in));
    const View totals = left == 1 ? views[1] : plan.scratch(uint64_t{left} * size_of(task.type));
    plan.launch(operator_kernel(kernel, task), ceil_div(left, totals_per_group), LADDER_THREADS,
                {storage(source), storage(totals), value(count)});
    plan.exhibit(left == 1 ? "result" : "totals", totals, task.type);
    source = totals;
    count = left;
  } while (count > 1);
}

}  // namespace

void plan_reduce_global_tree(PlanBuilder& plan, const Task& task, Views views) {
  reduce_by_levels(plan, task, views, "reduce/global_tree", 2, LADDER_THREADS);
}

Planner reduce_by_tiles(const char* kernel) {
  return [kernel](PlanBuilder& plan, const Task& task, Views views) {
    reduce_by_levels(plan, task, views, kernel, LADDER_THREADS, 1);
  };
}

}  // namespace twinbench
