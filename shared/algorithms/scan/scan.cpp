// scan: its operands and its variants.
#include "algorithms/catalogue.hpp"
#include "algorithms/ladders.hpp"
#include "algorithms/tuned.hpp"

namespace twinbench {
namespace {

std::vector<Operand> scan_operands(const Task& task) {
  return with_count(task, {{.name = "input", .type = task.type, .shape = task.shape, .counted = true},
                           {.name = "prefix",
                            .output = true,
                            .type = task.type,
                            .shape = {element_count(task.shape)},
                            .counted = true,
                            .replaces = 0}});
}

}  // namespace

Algorithm scan_algorithm() {
  return {"scan",
          "The running sum, minimum or maximum of an array",
          scan_operands,
          {
              {"hillis-steele", "Doubling strides: n log n work", every_type(),
               scan_then_propagate("scan/hillis_steele", 1)},
              {"blelloch", "Up-sweep and down-sweep: 2n work", every_type(), scan_then_propagate("scan/blelloch", 2)},
              {"blelloch-padded", "The same, padded against bank conflicts", every_type(),
               scan_then_propagate("scan/blelloch_padded", 2)},
              {"reduce-then-scan", "Total the tiles first; write only once", every_type(), plan_reduce_then_scan},
              {"tuned", "A single pass, with one round trip for all earlier tiles", every_type(), plan_tuned_scan},
          },
          {&option::op, &option::exclusive, &option::count, &option::in_place}};
}

}  // namespace twinbench
