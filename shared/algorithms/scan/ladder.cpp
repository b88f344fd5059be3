// scan: the planners of its teaching variants. All scan tiles apart, and recurse on the tiles' totals.
#include "algorithms/ladders.hpp"
#include "params/ladders.h"

namespace twinbench {
namespace {

/// The scan that turns the totals of a task's tiles into their carries.
Task carries_task(const Task& task, uint64_t tiles) {
  return {task.type, {tiles}, {option::op(task[option::op]), option::exclusive(true)}};
}

void propagate_level(PlanBuilder& plan, const Task& task, View source, View prefix, const char* kernel, uint32_t tile) {
  const uint32_t count = index32(element_count(task.shape));
  const uint64_t tiles = ceil_div(count, tile);
  const View totals = plan.scratch(tiles * size_of(task.type));
  plan.launch(
      operator_kernel(kernel, task), tiles, LADDER_THREADS,
      {storage(source), storage(prefix), storage(totals), value(count), value(uint32_t{task[option::exclusive]})});
  plan.exhibit(tiles > 1 ? "prefixes within each tile" : "prefixes", prefix, task.type);
  if (tiles <= 1) return;
  plan.exhibit("tile totals", totals, task.type);

  const View carries = plan.scratch(totals.bytes);
  propagate_level(plan, carries_task(task, tiles), totals, carries, kernel, tile);
  plan.launch(operator_kernel("scan/add_carries", task), tiles, LADDER_THREADS,
              {storage(carries), storage(prefix), value(count), value(tile)});
  plan.exhibit("prefixes", prefix, task.type);
}

void reduce_then_scan_level(PlanBuilder& plan, const Task& task, View source, View prefix, bool exhibited) {
  constexpr uint32_t tile = LADDER_THREADS * LADDER_RUN;
  plan.require_shared(uint64_t{tile + tile / LADDER_BANKS + LADDER_THREADS} * size_of(task.type));
  const uint32_t count = index32(element_count(task.shape));
  const uint64_t tiles = ceil_div(count, tile);
  View carries;  // the first tile reads none
  if (tiles > 1) {
    const View totals = plan.scratch(tiles * size_of(task.type));
    plan.launch(operator_kernel("scan/tile_totals", task), tiles, LADDER_THREADS,
                {storage(source), storage(totals), value(count)});
    if (exhibited) plan.exhibit("tile totals", totals, task.type);
    carries = plan.scratch(totals.bytes);
    reduce_then_scan_level(plan, carries_task(task, tiles), totals, carries, exhibited);
  }
  plan.launch(
      operator_kernel("scan/from_carries", task), tiles, LADDER_THREADS,
      {storage(source), storage(carries), storage(prefix), value(count), value(uint32_t{task[option::exclusive]})});
  if (exhibited) plan.exhibit("prefixes", prefix, task.type);
}

}  // namespace

Planner scan_then_propagate(const char* kernel, uint32_t items) {
  return [kernel, items](PlanBuilder& plan, const Task& task, Views views) {
    propagate_level(plan, task, views[0], views[1], kernel, items * LADDER_THREADS);
  };
}

void plan_reduce_then_scan(PlanBuilder& plan, const Task& task, Views views) {
  reduce_then_scan_level(plan, task, views[0], views[1], true);
}

void plan_offsets(PlanBuilder& plan, View counts, View offsets) {
  const Task sums{Type::u32, {counts.bytes / 4}, {option::exclusive(true)}};
  plan.borrowing_scratch([&] { reduce_then_scan_level(plan, sums, counts, offsets, false); });
}

}  // namespace twinbench
