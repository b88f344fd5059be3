// With a count on the device, a sort or a unique has a plan for each range of counts, and the device runs one of them.
#include <algorithm>

#include "algorithms/sort/radix.hpp"

namespace twinbench {

void plan_for_each_count(PlanBuilder& plan, const Task& task, Views views, const Planner& planner,
                         std::vector<uint32_t> limits) {
  const View count = count_in(task, views);
  const uint64_t capacity = element_count(task.shape);
  // Up to here, choosing takes as long as it can save.
  constexpr uint64_t least_capacity = 1 << 14;
  if (count.bytes == 0 || capacity <= least_capacity) return planner(plan, task, views);
  if (plan.setting("sort.branches", 1, {0, 1}) == 0) return planner(plan, task, views);

  // The greatest counts before the shape of a tile changes, or the way of sorting.
  const std::vector<uint32_t> small = small_sort_limits(plan, task);
  limits.insert(limits.end(), small.begin(), small.end());
  limits.insert(limits.end(),
                {1 << 16, 1 << 18, 1 << 19, std::max(small.back(), (1U << 20) - 1), (1 << 22) - 1, (1 << 23) - 1});
  std::ranges::sort(limits);
  uint32_t least = 0;
  for (const uint32_t most : limits) {
    if (most < least || most >= capacity) continue;
    Task smaller = task;
    smaller.shape = {most};
    std::vector<View> starts(views.begin(), views.end());
    for (View& view : starts) {
      // All but the single words are arrays of the capacity.
      if (view.bytes >= capacity) view.bytes = view.bytes / capacity * most;
    }
    plan.branch({count, least, most}, [&] { planner(plan, smaller, starts); });
    least = most + 1;
  }
  plan.branch({count, least, UINT32_MAX}, [&] { planner(plan, task, views); });
}

}  // namespace twinbench
