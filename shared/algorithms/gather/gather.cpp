// gather: its operands, its planners and its variants.
#include "algorithms/applications.hpp"
#include "algorithms/catalogue.hpp"
#include "params/indexed.h"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

std::vector<Operand> gather_operands(const Task& task) {
  const Shape picked{indexed_length(task, "gather")};
  // `refused` is 1 if any index is out of range, and else 0. Such an index reads nothing and gives zero.
  return with_count(task, {{.name = "values", .type = task.type, .shape = task.shape, .any_alignment = true},
                           {"indices", false, task[option::index_type], picked, true},
                           {"result", true, task.type, picked, true},
                           {"refused", true, Type::u32, {}}});
}

IndexedParams gather_params(const Task& task) {
  return {indexed_length(task, "gather"), index_limit(task[option::index_type], task.shape[0])};
}

void plan_direct(PlanBuilder& plan, const Task& task, Views views) {
  const IndexedParams p = gather_params(task);
  index32(task.shape[0]);
  plan.fill(views[3], 0);
  plan.launch({"gather/direct", bits_of(task.type), {size_of(task[option::index_type]) / 4}},
              ceil_div(index32(p.count), INDEXED_THREADS), INDEXED_THREADS,
              {storage(views[0]), storage(views[1]), storage(views[2]), storage(views[3]), value(p)});
}

void plan_tuned(PlanBuilder& plan, const Task& task, Views views) {
  const IndexedParams p = gather_params(task);
  const uint32_t threads = plan.setting("gather.threads", GATHER_THREADS, {64, 128, 256, 512, 1024});
  const uint32_t vectors = plan.setting("gather.vectors", GATHER_VECTORS, {1, 2, 4});
  const View live = count_in(task, views);
  plan.fill(views[3], 0);
  plan.launch({"gather/tuned", bits_of(task.type), {size_of(task[option::index_type]) / 4, threads, vectors}},
              plan.groups_for(ceil_div(p.count, uint64_t{threads} * vectors * 4), live, 16), threads,
              {address(views[0]), address(views[1]), address(views[2]), address(views[3]), counter(live), value(p)});
}

}  // namespace

Algorithm gather_algorithm() {
  return {"gather",
          "The values at a list of indices",
          gather_operands,
          {
              {"direct", "A thread an index", every_type(), plan_direct},
              {"tuned", "Four indices in flight, with 16-byte loads and stores", every_type(), plan_tuned},
          },
          {&option::index_type, &option::length, &option::count}};
}

}  // namespace twinbench
