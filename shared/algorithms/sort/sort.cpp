// sort: its operands and its variants.
#include "algorithms/catalogue.hpp"
#include "algorithms/ladders.hpp"
#include "algorithms/tuned.hpp"

namespace twinbench {
namespace {

std::vector<Operand> sort_operands(const Task& task) {
  const Shape flat{element_count(task.shape)};
  if (!task.given(option::value_type))
    return {{"keys", false, task.type, task.shape}, {"sorted keys", true, task.type, flat}};
  return {{"keys", false, task.type, task.shape},
          {"values", false, task[option::value_type], task.shape},
          {"sorted keys", true, task.type, flat},
          {"sorted values", true, task[option::value_type], flat}};
}

}  // namespace

Algorithm sort_algorithm() {
  return {
      "sort",
      "Keys, with their values if any, in stable ascending order",
      sort_operands,
      {
          {"radix", "Count, scan and scatter, four bits a pass", every_type(), plan_radix_sort},
          {"tuned", "Radix passes that rank with shared atomics and check the order", every_type(), plan_tuned_sort},
      },
      {&option::value_type}};
}

}  // namespace twinbench
