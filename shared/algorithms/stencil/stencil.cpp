// stencil: its operands and its variants.
#include "algorithms/catalogue.hpp"
#include "algorithms/ladders.hpp"
#include "algorithms/tuned.hpp"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

std::vector<Operand> stencil_operands(const Task& task) {
  if (task.shape.empty() || task.shape.size() > 3) {
    throw Error(Failure::usage, "stencil takes 1 to 3 dimensions, not " + std::to_string(task.shape.size()));
  }
  if (task[option::steps] == 0) throw Error(Failure::usage, "stencil takes at least one step");
  return {{"input", false, task.type, task.shape}, {"result", true, task.type, task.shape}};
}

}  // namespace

Algorithm stencil_algorithm() {
  return {"stencil",
          "Each cell blended with its 2, 4 or 6 neighbours",
          stencil_operands,
          {
              {"global-memory", "Every neighbour from global memory", float_types(), plan_stencil_global_memory},
              {"shared-halo", "A shared tile with a halo", float_types(), plan_stencil_shared_halo},
              {"texture-cache", "Every neighbour through the texture cache", float_types(), plan_stencil_texture_cache},
              {"tuned", "Bricks in registers, with several steps fused in 2D", float_types(), plan_tuned_stencil},
          },
          {&option::weights, &option::boundary, &option::steps}};
}

}  // namespace twinbench
