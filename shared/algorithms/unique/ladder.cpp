// unique: the planner of its teaching variant.
#include "algorithms/ladders.hpp"
#include "params/ladders.h"

namespace twinbench {

void plan_flag_scan_scatter(PlanBuilder& plan, const Task& task, Views views) {
  const uint32_t count = index32(element_count(task.shape));
  if (count == 0) return plan.fill(views[2], 0);
  const uint64_t groups = ceil_div(count, LADDER_THREADS);

  const View sorted = plan.scratch(views[0].bytes);
  plan_sorted_keys(plan, task.type, views[0], sorted);
  plan.exhibit("sorted keys", sorted, task.type);

  const View flags = plan.scratch(uint64_t{count} * 4);
  plan.launch({"unique/flag_firsts", task.type}, groups, LADDER_THREADS,
              {storage(sorted), storage(flags), value(count)});
  plan.exhibit("flags", flags, Type::u32);

  const View places = plan.scratch(flags.bytes);
  plan_offsets(plan, flags, places);
  plan.exhibit("exclusive scan", places, Type::u32);

  plan.launch({"unique/scatter_flagged", bits_of(task.type)}, groups, LADDER_THREADS,
              {storage(sorted), storage(flags), storage(places), storage(views[1]), storage(views[2]), value(count)});
  plan.exhibit("count", views[2], Type::u32);
}

}  // namespace twinbench
