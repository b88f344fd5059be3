// neighbors: its operands, its planners and its variants.
#include <algorithm>
#include <bit>
#include <cmath>

#include "algorithms/applications.hpp"
#include "algorithms/catalogue.hpp"
#include "algorithms/neighbors/metric.hpp"
#include "algorithms/tuned.hpp"
#include "params/neighbors.h"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

std::vector<Operand> neighbors_operands(const Task& task) {
  const uint64_t count = point_count(task, "neighbors");
  const int most = radius_exponents(task.type).most;
  if (!(task[option::radius] >= 0 && task[option::radius] <= std::ldexp(1.0, most))) {
    throw Error(Failure::usage, "neighbors takes a radius from 0 to 2^" + std::to_string(most) + " for " +
                                    std::string(name(task.type)) + " points");
  }
  // The offsets are always complete, so the last is the room that the indices need. If they have less (`capacity`,
  // by default none), no index is written: run once to count, and again with room.
  return {{"points", false, task.type, task.shape},
          {"offsets", true, Type::u64, {count + 1}},
          {.name = "indices", .output = true, .shape = {task[option::capacity]}, .partly_written = true}};
}

/// The points, sorted into a table of cells.
struct CellTable {
  NeighborsParams p;
  Argument metric;
  View corners;  ///< Of the bounding box.
  View order;    ///< The points' indices, bucket by bucket.
  View starts;   ///< Where each bucket starts in `order`.
};

CellTable plan_cell_table(PlanBuilder& plan, const Task& task, View points) {
  const uint32_t count = index32(task.shape[0]);
  // A search spans nine cells along an axis at most, so with a side of 21 or more it meets no bucket twice.
  constexpr uint32_t fewest_buckets = 8192;
  const uint32_t buckets = std::max(std::bit_ceil(count), fewest_buckets);
  const NeighborsParams p{task[option::capacity], count, buckets, uint32_t(std::cbrt(buckets + 0.5)) | 1};
  const uint64_t list_bytes = uint64_t{count} * 4;
  CellTable table{p,
                  task.type == Type::f32 ? value(metric_for<float>(task[option::radius]))
                                         : value(metric_for<double>(task[option::radius])),
                  plan.scratch(uint64_t{6} * size_of(task.type)), plan.scratch(list_bytes),
                  plan.scratch((uint64_t{buckets} + 1) * 4)};
  plan.borrowing_scratch([&] {
    const View keys = plan.scratch(list_bytes);
    const View numbers = plan.scratch(list_bytes);
    const View sorted_keys = plan.scratch(list_bytes);
    plan_tuned_bbox(plan, task, std::array{points, table.corners});
    plan.launch({"neighbors/keys", task.type}, ceil_div(count, NEIGHBORS_GRID_THREADS), NEIGHBORS_GRID_THREADS,
                {address(points), address(table.corners), address(keys), address(numbers), value(p), table.metric});
    plan_tuned_sort(plan, {Type::u32, {count}, {option::value_type(Type::u32)}},
                    std::array{keys, numbers, sorted_keys, table.order});
    plan.launch({"neighbors/starts", Type::u32}, buckets / NEIGHBORS_GRID_THREADS + 1, NEIGHBORS_GRID_THREADS,
                {address(sorted_keys), address(table.starts), value(p)});
  });
  return table;
}

/// Counts, scans and fills. `search(fill, offsets, indices)` adds a variant's pass over the cells.
template <class Search>
void plan_lists(PlanBuilder& plan, const Task& task, Views views, const Search& search) {
  const View counts = plan.scratch(views[1].bytes);
  search(0, counts, View{});
  plan_tuned_scan(plan, {Type::u64, {task.shape[0] + 1}}, std::array{counts, views[1]});
  if (views[2].bytes != 0) search(1, views[1], views[2]);
}

void plan_cells(PlanBuilder& plan, const Task& task, Views views) {
  if (index32(element_count(task.shape)) == 0) return plan.fill(views[1], 0);
  const CellTable table = plan_cell_table(plan, task, views[0]);
  index32(table.p.room);
  plan_lists(plan, task, views, [&](uint32_t fill, View offsets, View indices) {
    plan.launch({"neighbors/cells", task.type, {fill}}, ceil_div(table.p.count, NEIGHBORS_GRID_THREADS),
                NEIGHBORS_GRID_THREADS,
                {storage(views[0]), storage(table.order), storage(table.starts), storage(offsets), storage(indices),
                 address(table.corners), value(table.p), table.metric});
  });
}

void plan_tuned(PlanBuilder& plan, const Task& task, Views views) {
  if (task.shape[0] == 0) return plan.fill(views[1], 0);
  const uint32_t threads = plan.setting("neighbors.threads", NEIGHBORS_THREADS, {64, 128, 256});
  const uint32_t batch =
      plan.setting("neighbors.batch", unrolling(plan, NEIGHBORS_BATCH), {2, 4, 6, NEIGHBORS_PADDING});
  plan.require_shared(uint64_t{threads} * 64 + 4);
  const CellTable table = plan_cell_table(plan, task, views[0]);
  const uint64_t padded = uint64_t{table.p.count} + NEIGHBORS_PADDING;
  const View records = plan.scratch(padded * 4 * size_of(task.type));
  plan.launch({"neighbors/arrange", task.type}, ceil_div(padded, NEIGHBORS_GRID_THREADS), NEIGHBORS_GRID_THREADS,
              {address(views[0]), address(table.order), address(records), value(table.p)});
  plan_lists(plan, task, views, [&](uint32_t fill, View offsets, View indices) {
    plan.launch({"neighbors/tuned", task.type, {threads, batch, fill}}, ceil_div(table.p.count, threads), threads,
                {address(records), address(table.starts), address(offsets), address(indices), address(table.corners),
                 value(table.p), table.metric});
  });
}

}  // namespace

Algorithm neighbors_algorithm() {
  return {"neighbors",
          "For each point, all others within a radius",
          neighbors_operands,
          {
              {"cells", "A thread a point, visiting the 27 cells around it", float_types(), plan_cells},
              {"tuned", "Points sorted by cell, searched a row of cells at a time", float_types(), plan_tuned},
          },
          {&option::radius}};
}

}  // namespace twinbench
