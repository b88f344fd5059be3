// stencil: the planners of its teaching variants.
#include "algorithms/extents.hpp"
#include "algorithms/ladders.hpp"
#include "algorithms/stencil/weights.hpp"

namespace twinbench {
namespace {

/// Runs `kernel` once for each step, between the result and a spare grid, so that the last step writes the result.
void launch_steps(PlanBuilder& plan, const Task& task, Views views, const Kernel& kernel, uint64_t groups,
                  Argument (*read)(View)) {
  const View spare = plan.scratch(task[option::steps] > 1 ? views[1].bytes : 0);
  View source = views[0];
  for (uint32_t done = 0; done < task[option::steps]; ++done) {
    const View target = (task[option::steps] - done) % 2 == 1 ? views[1] : spare;
    std::vector<Argument> arguments = stencil_values(task);
    arguments.insert(arguments.begin(), {read(source), storage(target)});
    plan.launch(kernel, groups, LADDER_THREADS, std::move(arguments));
    plan.exhibit("cells", target, task.type);
    source = target;
  }
}

void launch_per_cell(PlanBuilder& plan, const Task& task, Views views, const char* kernel, Argument (*read)(View)) {
  launch_steps(plan, task, views, {kernel, task.type, {uint32_t(task.shape.size())}},
               ceil_div(element_count(task.shape), LADDER_THREADS), read);
}

}  // namespace

std::vector<Argument> stencil_values(const Task& task) {
  require_at_most(task[option::steps], 65536, "steps");
  std::vector<Argument> values{value(extents_of(task.shape)), value(uint32_t(task[option::boundary]))};
  for (const double weight : stencil_weights(task)) {
    values.push_back(task.type == Type::f32 ? value(float(weight)) : value(weight));
  }
  return values;
}

void plan_stencil_global_memory(PlanBuilder& plan, const Task& task, Views views) {
  launch_per_cell(plan, task, views, "stencil/global_memory", storage);
}

void plan_stencil_texture_cache(PlanBuilder& plan, const Task& task, Views views) {
  launch_per_cell(plan, task, views, "stencil/texture_cache", texture);
}

void plan_stencil_shared_halo(PlanBuilder& plan, const Task& task, Views views) {
  // By rank. Each has a cell for every thread, and is one cell thick exactly along the axes that the grid lacks.
  constexpr std::array<Extents, 3> tiles{{{256, 1, 1}, {32, 8, 1}, {16, 4, 4}}};
  const Extents tile = tiles.at(task.shape.size() - 1);
  const Extents size = extents_of(task.shape);
  const uint64_t groups =
      ceil_div(size.columns, tile.columns) * ceil_div(size.rows, tile.rows) * ceil_div(size.layers, tile.layers);
  launch_steps(plan, task, views, {"stencil/shared_halo", task.type, {tile.columns, tile.rows, tile.layers}}, groups,
               storage);
}

}  // namespace twinbench
