// The planners of the core algorithms' teaching variants. Each takes its views in operand order.
#pragma once

#include "twinbench/algorithm.hpp"

namespace twinbench {

void plan_add_per_element(PlanBuilder& plan, const Task& task, Views views);
void plan_add_grid_stride(PlanBuilder& plan, const Task& task, Views views);

void plan_reduce_global_tree(PlanBuilder& plan, const Task& task, Views views);
/// For a kernel that reduces each tile of `LADDER_THREADS` elements to one.
Planner reduce_by_tiles(const char* kernel);

/// For a kernel that scans tiles apart and writes their totals; each of its threads takes `items` elements.
Planner scan_then_propagate(const char* kernel, uint32_t items);
void plan_reduce_then_scan(PlanBuilder& plan, const Task& task, Views views);
/// The exclusive sums of 32-bit counts, by reduce-then-scan, as a part of another plan.
void plan_offsets(PlanBuilder& plan, View counts, View offsets);

void plan_transpose_naive(PlanBuilder& plan, const Task& task, Views views);
/// For a kernel that gives each square tile a workgroup.
Planner transpose_by_tiles(const char* kernel);

/// What the stencil kernels take after their grids: the extents, the boundary and the two weights.
/// Refuses more steps than a plan should hold launches.
std::vector<Argument> stencil_values(const Task& task);
void plan_stencil_global_memory(PlanBuilder& plan, const Task& task, Views views);
void plan_stencil_shared_halo(PlanBuilder& plan, const Task& task, Views views);
void plan_stencil_texture_cache(PlanBuilder& plan, const Task& task, Views views);

void plan_radix_sort(PlanBuilder& plan, const Task& task, Views views);
/// The same sort of keys alone, as a part of another plan.
void plan_sorted_keys(PlanBuilder& plan, Type type, View keys, View sorted);

void plan_flag_scan_scatter(PlanBuilder& plan, const Task& task, Views views);

/// The instance of a kernel whose one constant is the operator.
inline Kernel operator_kernel(const char* kernel, const Task& task) {
  return {kernel, task[option::op] == Op::sum ? sum_type(task.type) : task.type, {uint32_t(task[option::op])}};
}

}  // namespace twinbench
