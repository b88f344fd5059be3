#include "algorithms/tuned.hpp"
#include "params/add.h"

namespace twinbench {

void plan_tuned_add(PlanBuilder& plan, const Task& task, Views views) {
  const uint64_t count = element_count(task.shape);
  const uint32_t threads = plan.setting("add.threads", ADD_THREADS, {128, 256, 512, 1024});
  const uint32_t vectors = plan.setting("add.vectors", ADD_VECTORS, {1, 2, 4});
  const uint32_t tile = threads * vectors * 16 / size_of(task.type);
  plan.launch({"add/tuned", sum_type(task.type), {threads, vectors}}, ceil_div(count, tile), threads,
              {address(views[0]), address(views[1]), address(views[2]), value(CountParams{count})});
}

}  // namespace twinbench
