// sort: the planner of its teaching variant.
#include "algorithms/ladders.hpp"
#include "algorithms/sort/radix.hpp"
#include "params/ladders.h"

namespace twinbench {
namespace {

/// Without values, that view is empty.
struct Pairs {
  View keys;
  View values;
};

void radix_sort(PlanBuilder& plan, const Task& task, Pairs source, const Pairs& sorted, bool exhibited) {
  const uint32_t count = index32(element_count(task.shape));
  const uint64_t tiles = ceil_div(count, LADDER_THREADS);
  const View counts = plan.scratch(tiles * LADDER_DIGITS * 4);
  const View offsets = plan.scratch(counts.bytes);
  const Pairs spare{plan.scratch(source.keys.bytes), plan.scratch(source.values.bytes)};

  for (uint32_t shift = 0; shift < 8 * size_of(task.type); shift += LADDER_DIGIT_BITS) {
    // The passes are even in number, so the last one writes the result.
    const Pairs& target = shift / LADDER_DIGIT_BITS % 2 == 0 ? spare : sorted;
    plan.launch({"sort/radix_count", task.type}, tiles, LADDER_THREADS,
                {storage(source.keys), storage(counts), value(count), value(shift)});
    if (exhibited) plan.exhibit("digit counts", counts, Type::u32);
    plan_offsets(plan, counts, offsets);
    if (exhibited) plan.exhibit("digit offsets", offsets, Type::u32);
    plan.launch({"sort/radix_scatter", task.type}, tiles, LADDER_THREADS,
                {storage(source.keys), storage(source.values), storage(offsets), storage(target.keys),
                 storage(target.values), value(count), value(shift), value(value_words(task))});
    if (exhibited) {
      plan.exhibit("keys by their low " + std::to_string(shift + LADDER_DIGIT_BITS) + " bits", target.keys, task.type);
      if (task.given(option::value_type)) plan.exhibit("values", target.values, task[option::value_type]);
    }
    source = target;
  }
}

}  // namespace

void plan_radix_sort(PlanBuilder& plan, const Task& task, Views views) {
  if (task.given(option::value_type)) return radix_sort(plan, task, {views[0], views[1]}, {views[2], views[3]}, true);
  radix_sort(plan, task, {views[0]}, {views[1]}, true);
}

void plan_sorted_keys(PlanBuilder& plan, Type type, View keys, View sorted) {
  const Task task{.type = type, .shape = {keys.bytes / size_of(type)}};
  plan.borrowing_scratch([&] { radix_sort(plan, task, {keys}, {sorted}, false); });
}

}  // namespace twinbench
