// transpose: the planners of its teaching variants.
#include "algorithms/extents.hpp"
#include "algorithms/ladders.hpp"

namespace twinbench {
namespace {

void launch_transpose(PlanBuilder& plan, const Task& task, Views views, const char* kernel, uint64_t groups) {
  plan.launch({kernel, bits_of(task.type)}, groups, LADDER_THREADS,
              {storage(views[0]), storage(views[1]), value(extents_of(task.shape))});
  plan.exhibit("transposed", views[1], task.type);
}

}  // namespace

void plan_transpose_naive(PlanBuilder& plan, const Task& task, Views views) {
  launch_transpose(plan, task, views, "transpose/naive", ceil_div(element_count(task.shape), LADDER_THREADS));
}

Planner transpose_by_tiles(const char* kernel) {
  return [kernel](PlanBuilder& plan, const Task& task, Views views) {
    const Extents size = extents_of(task.shape);
    const uint64_t tiles = ceil_div(size.columns, LADDER_SIDE) * ceil_div(size.rows, LADDER_SIDE) * size.layers;
    launch_transpose(plan, task, views, kernel, tiles);
  };
}

}  // namespace twinbench
