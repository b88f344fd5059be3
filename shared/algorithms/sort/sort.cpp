// sort and argsort: their operands and their variants.
#include "algorithms/catalogue.hpp"
#include "algorithms/ladders.hpp"
#include "algorithms/sort/radix.hpp"
#include "algorithms/tuned.hpp"
#include "params/core.h"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

Operand unsorted(const char* name, Type type, const Task& task) {
  return {.name = name, .type = type, .shape = task.shape, .counted = true};
}

Operand in_order(const char* name, Type type, const Task& task, std::optional<size_t> replaces) {
  return {.name = name,
          .output = true,
          .type = type,
          .shape = {element_count(task.shape)},
          .counted = true,
          .replaces = replaces};
}

std::vector<Operand> sort_operands(const Task& task) {
  key_bits(task);
  const Operand keys = unsorted("keys", task.type, task);
  const Operand sorted = in_order("sorted keys", task.type, task, 0);
  const std::optional<Type> values = task.given(option::value_type);
  if (!values) return with_count(task, {keys, sorted});
  return with_count(task,
                    {keys, unsorted("values", *values, task), sorted, in_order("sorted values", *values, task, 1)});
}

std::vector<Operand> argsort_operands(const Task& task) {
  key_bits(task);
  return with_count(task, {unsorted("keys", task.type, task), in_order("indices", Type::u32, task, {})});
}

void plan_tuned_argsort(PlanBuilder& plan, const Task& task, Views views) {
  const uint32_t count = index32(element_count(task.shape));
  const View live = count_in(task, views);
  const View numbers = plan.scratch(round_up(count, 4) * 4);
  plan.launch({"sort/number_keys", Type::u32}, plan.groups_for(ceil_div(count, CORE_TILE), live, 16), CORE_THREADS,
              {address(numbers), counter(live), value(count)});
  Task pairs = task;
  pairs.set(option::value_type, Type::u32);
  plan_tuned_sort(plan, pairs,
                  std::array{views[0], numbers.slice(0, views[1].bytes), plan.scratch(views[0].bytes), views[1], live});
}

}  // namespace

KeyBits key_bits(const Task& task) {
  const uint32_t width = 8 * size_of(task.type);
  const uint64_t begin = task[option::begin_bit];
  const uint64_t end = task.given(option::end_bit).value_or(width);
  if (begin >= end || end > width) {
    throw Error(Failure::usage, "the keys have bits 0 up to " + std::to_string(width) + ", and the range from " +
                                    std::to_string(begin) + " up to " + std::to_string(end) + " is not some of them");
  }
  if (is_float(task.type) && end - begin != width) {
    throw Error(Failure::usage, "a range of bits is for integer keys, not " + std::string(name(task.type)));
  }
  return {uint32_t(begin), uint32_t(end)};
}

bool has_bit_range(const Task& task) {
  const KeyBits bits = key_bits(task);
  return bits.end - bits.begin != 8 * size_of(task.type);
}

Algorithm sort_algorithm() {
  return {
      "sort",
      "Keys, with their values if any, in stable order",
      sort_operands,
      {
          {"radix", "Count, scan and scatter, four bits a pass", every_type(), plan_radix_sort},
          {"tuned", "Radix passes that rank with shared atomics and check the order", every_type(), plan_tuned_sort},
      },
      {&option::value_type, &option::descending, &option::begin_bit, &option::end_bit, &option::count,
       &option::in_place}};
}

Algorithm argsort_algorithm() {
  return {"argsort",
          "The indices of the keys, in their stable order",
          argsort_operands,
          {{"tuned", "The tuned sort, with the indices as its values", every_type(), plan_tuned_argsort}},
          {&option::descending, &option::begin_bit, &option::end_bit, &option::count}};
}

}  // namespace twinbench
