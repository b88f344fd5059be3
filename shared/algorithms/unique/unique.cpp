// unique: its operands and its variants.
#include "algorithms/catalogue.hpp"
#include "algorithms/ladders.hpp"
#include "algorithms/tuned.hpp"

namespace twinbench {
namespace {

std::vector<Operand> unique_operands(const Task& task) {
  // Only the first `count` values are defined; the rest of that buffer may be overwritten.
  return with_count(task, {{"input", false, task.type, task.shape, true},
                           {"values", true, task.type, {element_count(task.shape)}, true},
                           {"count", true, Type::u32, {}}});
}

}  // namespace

Algorithm unique_algorithm() {
  return {"unique",
          "The distinct values of an array, ascending",
          unique_operands,
          {
              {"flag-scan-scatter", "Sort, flag, exclusive scan, scatter", every_type(), plan_flag_scan_scatter},
              {"tuned", "A sort and ballots; for dense integers, half a sort and a bitmap", every_type(),
               plan_tuned_unique},
          },
          {&option::count}};
}

}  // namespace twinbench
