#include <algorithm>

#include "algorithms/look_back.hpp"
#include "algorithms/tuned.hpp"
#include "params/scan.h"

namespace twinbench {
namespace {

struct TileShape {
  uint32_t threads;
  uint32_t vectors;
};

/// Large tiles wait less, but a small array has too few of them to fill the GPU, and each takes longer.
uint32_t small_vectors(uint64_t bytes) {
  constexpr uint64_t tile = uint64_t{SCAN_SMALL_THREADS} * 16;  // for each vector
  constexpr uint64_t row = tile * (SCAN_SMALL_THREADS - 1);
  // One workgroup gets through this much sooner than several could meet.
  for (const uint32_t vectors : {1, 2, 4}) {
    if (bytes <= vectors * tile) return vectors;
  }
  // The reads of a row grow as the square of its length, so one is best about half full.
  if (bytes <= row / 2) return 1;
  if (bytes <= row) return 2;
  if (bytes <= 3 * row) return 4;
  return bytes > 8 * row && bytes <= 12 * row ? 12 : 8;
}

TileShape choose_tile(PlanBuilder& plan, const Task& task, uint32_t element_size, uint64_t bytes) {
  const Capabilities& device = plan.device();
  const bool large = is_large(plan, "scan", bytes, 27);
  // A long tile takes a quarter of a multiprocessor's registers, so that it can start beside other work.
  const bool is_lean = task[option::op] == Op::sum && element_size == 4 && !task.given(option::count);
  TileShape tile{SCAN_THREADS, is_lean && bytes >= 32 << 20 ? SCAN_SUM_VECTORS : SCAN_VECTORS};
  if (bytes < (element_size == 4 ? 16U : 40U) << 20) tile = {SCAN_SMALL_THREADS, small_vectors(bytes)};
  if (!device.nvidia) tile = {device.few_threads ? 64 : SCAN_SMALL_THREADS, 4};
  const std::string prefix = !large ? "scan.small_" : element_size == 4 ? "scan." : "scan.wide_";
  return {plan.setting(prefix + "threads", tile.threads, {64, 128, 256, 512, 1024}),
          plan.setting(prefix + "vectors", tile.vectors, {1, 2, 4, 6, 8, 12, 16, 20, 22, 24})};
}

}  // namespace

void plan_tuned_scan(PlanBuilder& plan, const Task& task, Views views) {
  const uint64_t count = element_count(task.shape);
  if (count == 0) return;
  const uint32_t size = size_of(task.type);
  const TileShape tile = choose_tile(plan, task, size, views[0].bytes);
  const auto [threads, vectors] = tile;
  const uint32_t tiles = index32(ceil_div(count, uint64_t{threads} * vectors * 16 / size));

  const View live = count_in(task, views);
  const uint64_t groups = plan.groups_for(tiles, live, ceil_div(vectors > 8 ? SCAN_RESIDENT_THREADS : 1024, threads));
  const LookBack back = plan_look_back(plan, tiles, groups, threads, size, uint64_t{threads} * vectors * 16, live);
  const bool alone = tiles == 1 && vectors <= 4 && live.bytes == 0;
  plan.launch({"scan/tuned",
               task[option::op] == Op::sum ? sum_type(task.type) : task.type,
               {uint32_t(task[option::op]), threads, vectors, alone ? 1U : 0U}},
              groups, threads,
              {address(views[0]), address(views[1]), address(back.slots), address(back.launches), counter(live),
               value(ScanParams{count, task[option::exclusive], views[0] == views[1]}), value(back.params)});
}

}  // namespace twinbench
