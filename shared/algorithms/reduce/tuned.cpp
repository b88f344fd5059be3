#include <algorithm>

#include "algorithms/tuned.hpp"
#include "params/reduce.h"

namespace twinbench {

void plan_tuned_reduce(PlanBuilder& plan, const Task& task, Views views) {
  const Capabilities& device = plan.device();
  uint32_t threads = plan.setting("reduce.threads", device.software ? 64 : REDUCE_THREADS, {128, 256, 512, 1024});
  uint32_t vectors = plan.setting("reduce.vectors", REDUCE_VECTORS, {1, 2, 4, 8});
  // One workgroup gets through two tiles sooner than a second launch could start, so a small array gets a large tile.
  const auto fits_one_group = [&](uint64_t tile_vectors) { return views[0].bytes <= 2 * tile_vectors * 16; };
  if (device.nvidia && device.limits.threads >= REDUCE_SOLO_THREADS && !fits_one_group(uint64_t{threads} * vectors) &&
      fits_one_group(uint64_t{REDUCE_SOLO_THREADS} * REDUCE_SOLO_VECTORS)) {
    threads = REDUCE_SOLO_THREADS;
    vectors = REDUCE_SOLO_VECTORS;
  }
  // Not derived from the number of multiprocessors: the order of a float sum is then the same on every GPU.
  const uint32_t most_groups = plan.setting("reduce.groups", 4096, {512, 1024, 2048, 4096, 8192, 16384});
  const Kernel kernel{
      "reduce/tuned", task.op == Op::sum ? sum_type(task.type) : task.type, {uint32_t(task.op), threads, vectors}};
  const auto fold = [&](View source, uint64_t count, View totals, uint32_t groups) {
    plan.launch(kernel, groups, threads, {address(source), address(totals), value(ReduceParams{count, groups})});
  };

  const uint64_t count = element_count(task.shape);
  const uint64_t tiles = ceil_div(count, uint64_t{threads} * vectors * 16 / size_of(task.type));
  if (fits_one_group(uint64_t{threads} * vectors)) return fold(views[0], count, views[1], 1);
  const auto groups = uint32_t(std::min<uint64_t>(tiles, most_groups));
  const View totals = plan.scratch(uint64_t{groups} * size_of(task.type));
  fold(views[0], count, totals, groups);
  fold(totals, groups, views[1], 1);
}

}  // namespace twinbench
