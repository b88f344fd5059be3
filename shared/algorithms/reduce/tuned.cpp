#include <algorithm>

#include "algorithms/tuned.hpp"
#include "params/reduce.h"

namespace twinbench {

void plan_tuned_reduce(PlanBuilder& plan, const Task& task, Views views) {
  const Capabilities& device = plan.device();
  const uint32_t threads = plan.setting("reduce.threads", fold_threads(device, REDUCE_THREADS), {128, 256, 512, 1024});
  const uint32_t vectors = plan.setting("reduce.vectors", REDUCE_VECTORS, {1, 2, 4, 8});
  const auto fold = [&](View source, View totals, View slots, ReduceParams p) {
    const uint32_t gathers = slots.bytes != 0 ? 1 : 0;
    plan.launch({"reduce/tuned",
                 task[option::op] == Op::sum ? sum_type(task.type) : task.type,
                 {uint32_t(task[option::op]), threads, vectors, gathers}},
                p.groups, threads,
                {address(source), address(totals), address(slots),
                 counter(source == views[0] ? count_in(task, views) : View{}), value(p)});
  };

  const uint64_t count = element_count(task.shape);
  const uint64_t tiles = ceil_div(views[0].bytes, uint64_t{threads} * vectors * 16);
  // One workgroup gets through two tiles sooner than two could meet.
  if (tiles <= 2) return fold(views[0], views[1], {}, {count, 1});

  // Gathering saves a launch, but it is quick only where the workgroups run together, and it has no more of them than
  // one has threads. The setting is the power of two, in bytes, below which it is used.
  if (views[0].bytes >> plan.setting("reduce.gather_below", device.nvidia ? 27 : 0, {0, 21, 23, 25, 27}) == 0) {
    const auto groups = uint32_t(std::min<uint64_t>(tiles, threads));
    const uint32_t patience = device.limited_loops ? 64 : 256;
    return fold(views[0], views[1], plan.scratch(uint64_t{groups} * 2 * size_of(task.type)), {count, groups, patience});
  }

  // Not derived from the number of multiprocessors, on which the order of a float sum would then depend.
  const uint32_t most_groups = plan.setting("reduce.groups", 4096, {512, 1024, 2048, 4096, 8192, 16384});
  const auto groups = uint32_t(std::min<uint64_t>(tiles, most_groups));
  const View totals = plan.scratch(uint64_t{groups} * size_of(task.type));
  fold(views[0], totals, {}, {count, groups});
  fold(totals, views[1], {}, {groups, 1});
}

}  // namespace twinbench
