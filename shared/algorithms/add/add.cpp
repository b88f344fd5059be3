// add: its operands and its variants.
#include "algorithms/catalogue.hpp"
#include "algorithms/ladders.hpp"
#include "algorithms/tuned.hpp"

namespace twinbench {
namespace {

std::vector<Operand> add_operands(const Task& task) {
  return {
      {"a", false, task.type, task.shape}, {"b", false, task.type, task.shape}, {"sum", true, task.type, task.shape}};
}

}  // namespace

Algorithm add_algorithm() {
  return {"add",
          "The sum of two arrays",
          add_operands,
          {
              {"per-element", "A thread for each element", every_type(), plan_add_per_element},
              {"grid-stride", "A fixed grid strides over the arrays", every_type(), plan_add_grid_stride},
              {"tuned", "16-byte loads and stores", every_type(), plan_tuned_add},
          }};
}

}  // namespace twinbench
