// add: the planners of its teaching variants.
#include <algorithm>

#include "algorithms/ladders.hpp"
#include "params/ladders.h"

namespace twinbench {
namespace {

/// Fills the largest GPUs several times over. It is no function of the device, so that both APIs get one grid.
constexpr uint64_t striding_groups = 8192;

void launch_add(PlanBuilder& plan, const Task& task, Views views, const char* kernel, uint64_t most_groups) {
  const uint32_t count = index32(element_count(task.shape));
  plan.launch({kernel, sum_type(task.type)}, std::min(ceil_div(count, LADDER_THREADS), most_groups), LADDER_THREADS,
              {storage(views[0]), storage(views[1]), storage(views[2]), value(count)});
  plan.exhibit("sum", views[2], task.type);
}

}  // namespace

void plan_add_per_element(PlanBuilder& plan, const Task& task, Views views) {
  launch_add(plan, task, views, "add/per_element", UINT64_MAX);
}

void plan_add_grid_stride(PlanBuilder& plan, const Task& task, Views views) {
  launch_add(plan, task, views, "add/grid_stride", striding_groups);
}

}  // namespace twinbench
