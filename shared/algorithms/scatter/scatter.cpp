// scatter: its operands, its planners and its variants.
#include <algorithm>
#include <bit>

#include "algorithms/applications.hpp"
#include "algorithms/catalogue.hpp"
#include "algorithms/sort/radix.hpp"
#include "algorithms/tuned.hpp"
#include "params/indexed.h"
#include "params/sort.h"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

std::vector<Operand> scatter_operands(const Task& task) {
  const Shape sums{indexed_length(task, "scatter")};
  // `refused` is 1 if any index is out of range, and else 0. Such an index adds nothing.
  return with_count(task, {{"values", false, task.type, task.shape, true},
                           {"indices", false, task[option::index_type], task.shape, true},
                           {"result", true, task.type, sums},
                           {"refused", true, Type::u32, {}}});
}

/// Clears the outputs, which every variant then adds to.
IndexedParams begin_scatter(PlanBuilder& plan, const Task& task, Views views) {
  plan.fill(views[2], 0);
  plan.fill(views[3], 0);
  return {task.shape[0], index_limit(task[option::index_type], indexed_length(task, "scatter"))};
}

void plan_atomic(PlanBuilder& plan, const Task& task, Views views) {
  const IndexedParams p = begin_scatter(plan, task, views);
  index32(p.limit);
  plan.launch({"scatter/atomic", sum_type(task.type), {size_of(task[option::index_type]) / 4}},
              ceil_div(index32(p.count), INDEXED_THREADS), INDEXED_THREADS,
              {storage(views[0]), storage(views[1]), storage(views[2]), storage(views[3]), value(p)});
}

void plan_sorted_sums(PlanBuilder& plan, const Task& task, Views views, IndexedParams p) {
  index32(p.limit);
  const View unsorted_keys = plan.scratch(uint64_t{index32(p.count)} * 4);
  View keys = plan.scratch(unsorted_keys.bytes);
  View values = plan.scratch(views[0].bytes);
  const View live = count_in(task, views);
  uint64_t tiles = ceil_div(p.count, INDEXED_THREADS);
  plan.launch({"scatter/keys", Type::u32, {size_of(task[option::index_type]) / 4}}, plan.groups_for(tiles, live, 16),
              INDEXED_THREADS, {address(views[1]), address(unsorted_keys), address(views[3]), counter(live), value(p)});
  Task pairs{Type::u32, task.shape, {option::value_type(task.type)}};
  if (live.bytes != 0) pairs.set(option::count, p.count);
  plan.borrowing_scratch([&] {
    plan_tuned_sort(plan, pairs, std::array{unsorted_keys, views[0], keys, values, live});
  });
  for (uint32_t level = 0;; ++level, tiles = ceil_div(tiles, INDEXED_THREADS)) {
    const View carried_keys = plan.scratch(tiles * 4);
    const View carried_values = plan.scratch(tiles * size_of(task.type));
    plan.launch({"scatter/segments", task.type}, plan.groups_for(tiles, live, 16), INDEXED_THREADS,
                {address(keys), address(values), address(views[2]), address(carried_keys), address(carried_values),
                 counter(live), value(level), value(p)});
    if (tiles == 1) return;
    keys = carried_keys;
    values = carried_values;
  }
}

/// Whether to plan a radix pass that groups the indices. It pays if L2 cannot hold the result, and many indices share
/// each of its sectors.
bool may_group(PlanBuilder& plan, Type type, Type index_type, const IndexedParams& p) {
  const uint64_t result_bytes = p.limit * size_of(type);
  return size_of(index_type) == 4 && p.count <= 1U << 31 && p.limit > RADIX && p.count >= result_bytes / 16 &&
         result_bytes >>
                 plan.setting("scatter.group_from", plan.device().few_threads ? 40 : 26, {0, 24, 25, 26, 27, 40}) !=
             0;
}

/// Returns the state, which says whether the pass ran.
View plan_grouping(PlanBuilder& plan, Type type, const SortBuffers& indices, const SortBuffers& values,
                   const IndexedParams& p) {
  const View state = plan.scratch(uint64_t{STATE_WORDS} * 4);
  // Regions of 256 KiB, and as many as the largest L2 holds.
  const GroupingParams grouping{uint32_t(p.count), uint32_t(std::bit_width(p.limit - 1)) - 8,
                                size_of(type) == 4 ? 16U : 15U, 192, uint32_t(p.limit * size_of(type) / 16)};
  const uint32_t threads = std::min(INDEXED_THREADS, plan.device().limits.threads);
  plan.launch({"scatter/survey", Type::u32, {threads}}, 1, threads,
              {address(indices.given), address(state), counter(indices.count), value(grouping)});
  plan_one_pass(plan, {Type::u32, {p.count}, {option::value_type(type)}}, indices, values, state, grouping.shift / 8);
  return state;
}

void plan_tuned(PlanBuilder& plan, const Task& task, Views views) {
  const IndexedParams p = begin_scatter(plan, task, views);
  if (p.count == 0) return;
  if (is_float(task.type)) return plan_sorted_sums(plan, task, views, p);
  plan_cached_scatter(plan, task.type, task[option::index_type], {views[0], views[1], views[2], views[3]}, false,
                      count_in(task, views));
}

}  // namespace

void plan_cached_scatter(PlanBuilder& plan, Type type, Type index_type, const std::array<View, 4>& views, bool counting,
                         View count) {
  const IndexedParams p{views[1].bytes / size_of(index_type), index_limit(index_type, views[2].bytes / size_of(type))};
  require_at_most(p.limit, UINT32_MAX, "sums under a 32-bit index");
  plan.require_shared(uint64_t{SCATTER_SLOTS} * 12);
  SortBuffers values{views[0]};
  SortBuffers indices{views[1], {}, {}, count};
  View state;
  const bool groups = !counting && may_group(plan, type, index_type, p);
  if (groups) {
    values.sorted = plan.scratch(values.given.bytes);
    indices.sorted = plan.scratch(indices.given.bytes);
    state = plan_grouping(plan, type, indices, values, p);
  }
  const uint32_t waves = plan.setting("scatter.groups", 8, {4, 8, 16, 32});
  const uint64_t tiles = ceil_div(p.count, uint64_t{SCATTER_THREADS} * SCATTER_ITEMS);
  const auto striders = uint32_t(striding_groups(plan, tiles, waves));
  plan.launch({"scatter/cached", bits_of(type), {size_of(index_type) / 4, counting ? 1U : 0U, groups ? 1U : 0U}},
              std::max<uint64_t>(striders, groups ? plan.groups_for(ceil_div(tiles, SCATTER_RUN), count, 40) : 0),
              SCATTER_THREADS,
              {address(values.given), address(indices.given), address(values.sorted), address(indices.sorted),
               address(state), address(views[2]), address(views[3]), counter(count), value(striders), value(p)});
}

Algorithm scatter_algorithm() {
  return {"scatter",
          "Values added at a list of indices",
          scatter_operands,
          {
              {"atomic", "A global atomic for each value", every_type(), plan_atomic},
              {"tuned", "Integers: frequent indices are summed in shared memory. Floats: sort, then sum each run",
               every_type(), plan_tuned},
          },
          {&option::index_type, &option::length, &option::count}};
}

}  // namespace twinbench
