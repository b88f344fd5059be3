// The tuned sort's way to a descending order of whole keys, for large arrays.
#include "algorithms/sort/radix.hpp"
#include "params/core.h"

namespace twinbench {

bool plan_reversed_sort(PlanBuilder& plan, const Task& task, const SortBuffers& keys, const SortBuffers& values) {
  Task ascending = task;
  ascending.set(option::descending, false);
  const uint32_t count = index32(element_count(task.shape));
  if (!task[option::descending] || !has_usual_order(ascending)) return false;
  // Equal integers with no values are all alike, so their order need not be kept.
  const bool tells_equals_apart = is_float(task.type) || value_words(task) != 0;
  // The power of two from which the short cuts save more than reversing costs.
  if (count >> plan.setting("sort.reverse_from", tells_equals_apart ? 24 : 22, {0, 20, 22, 24, 26}) == 0) return false;

  const auto reverse = [&](View source, View target, Type type) {
    if (source.bytes == 0) return;
    plan.launch({"sort/reverse", bits_of(type)}, plan.groups_for(ceil_div(count, CORE_TILE), keys.count, 32),
                CORE_THREADS, {address(source), address(target), counter(keys.count), value(count)});
  };
  const auto inner = [&](const SortBuffers& array, Type type) {
    SortBuffers buffers{array.given, plan.scratch(array.sorted.bytes), array.sorted, array.count};
    if (tells_equals_apart || array.given == array.sorted) {
      buffers.given = plan.scratch(array.sorted.bytes);
      reverse(array.given, buffers.given, type);
    }
    return buffers;
  };
  const SortBuffers inner_keys = inner(keys, task.type);
  const SortBuffers inner_values = inner(values, task[option::value_type]);
  plan_radix_passes(plan, ascending, inner_keys, inner_values, {});
  reverse(inner_keys.sorted, keys.sorted, task.type);
  reverse(inner_values.sorted, values.sorted, task[option::value_type]);
  return true;
}

}  // namespace twinbench
