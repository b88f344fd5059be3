// transpose: its operands and its variants.
#include "algorithms/catalogue.hpp"
#include "algorithms/ladders.hpp"
#include "algorithms/tuned.hpp"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

std::vector<Operand> transpose_operands(const Task& task) {
  const size_t rank = task.shape.size();
  if (rank != 2 && rank != 3) {
    throw Error(Failure::usage, "transpose takes RxC or BxRxC, not " + to_string(task.shape));
  }
  Shape swapped = task.shape;
  std::swap(swapped[rank - 2], swapped[rank - 1]);
  return {{"input", false, task.type, task.shape}, {"transposed", true, task.type, swapped}};
}

}  // namespace

Algorithm transpose_algorithm() {
  return {"transpose",
          "A matrix, or each of a batch, with rows and columns swapped",
          transpose_operands,
          {
              {"naive", "A thread for each element; writes scatter", every_type(), plan_transpose_naive},
              {"shared-tile", "A shared tile, so that writes coalesce", every_type(),
               transpose_by_tiles("transpose/shared_tile")},
              {"padded-tile", "The same, padded against bank conflicts", every_type(),
               transpose_by_tiles("transpose/padded_tile")},
              {"tuned", "16-byte accesses through padded tiles, in the order of the result", every_type(),
               plan_tuned_transpose},
          }};
}

}  // namespace twinbench
