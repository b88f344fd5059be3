// reduce: its operands and its variants.
#include "algorithms/catalogue.hpp"
#include "algorithms/ladders.hpp"
#include "algorithms/tuned.hpp"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

std::vector<Operand> reduce_operands(const Task& task) {
  if (task[option::op] != Op::sum && element_count(task.shape) == 0) {
    throw Error(Failure::usage, "an empty array has no " + std::string(name(task[option::op])));
  }
  return with_count(task, {{"input", false, task.type, task.shape, true}, {"result", true, task.type, {}}});
}

}  // namespace

Algorithm reduce_algorithm() {
  return {
      "reduce",
      "The sum, minimum or maximum of an array",
      reduce_operands,
      {
          {"global-tree", "A tree in global memory, a pass a level", every_type(), plan_reduce_global_tree},
          {"interleaved", "A tree in shared memory; lanes diverge", every_type(),
           reduce_by_tiles("reduce/interleaved")},
          {"strided", "No divergence, but bank conflicts", every_type(), reduce_by_tiles("reduce/strided")},
          {"sequential", "Sequential addressing: no bank conflicts", every_type(),
           reduce_by_tiles("reduce/sequential")},
          {"shuffle", "Subgroup shuffles in place of barriers", every_type(), reduce_by_tiles("reduce/shuffle")},
          {"tuned", "16-byte loads, a fixed share of tiles a workgroup, and shuffles", every_type(), plan_tuned_reduce},
      },
      {&option::op, &option::count}};
}

}  // namespace twinbench
