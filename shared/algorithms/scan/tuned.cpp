#include <algorithm>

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
  // One row of tiles can have inboxes. The posts grow as the square of its length, so it is best about half full.
  if (bytes <= row / 2) return 1;
  if (bytes <= row) return 2;
  if (bytes <= 3 * row) return 4;
  return bytes > 8 * row && bytes <= 12 * row ? 12 : 8;
}

TileShape choose_tile(PlanBuilder& plan, uint32_t element_size, uint64_t bytes) {
  const Capabilities& device = plan.device();
  const bool large = is_large(plan, "scan", bytes, 27);
  TileShape tile{SCAN_THREADS, element_size == 4 ? SCAN_VECTORS : SCAN_WIDE_VECTORS};
  if (!large) tile = {SCAN_SMALL_THREADS, small_vectors(bytes)};
  if (!device.nvidia) tile = {device.few_threads ? 64 : SCAN_SMALL_THREADS, 4};
  const std::string prefix = !large ? "scan.small_" : element_size == 4 ? "scan." : "scan.wide_";
  return {plan.setting(prefix + "threads", tile.threads, {64, 128, 256, 512, 1024}),
          plan.setting(prefix + "vectors", tile.vectors, {1, 2, 4, 6, 8, 12, 16, 20, 24})};
}

/// Whether an idle GPU holds all the tiles. With inboxes, those that start first wait for all the others.
bool run_at_once(const Capabilities& device, uint64_t tiles, TileShape tile) {
  const uint32_t resident = tile.vectors <= SCAN_RESIDENT_VECTORS ? SCAN_RESIDENT_THREADS / tile.threads : 0;
  return tiles <= uint64_t{processors_of(device)} * std::max(resident, 1U);
}

}  // namespace

void plan_tuned_scan(PlanBuilder& plan, const Task& task, Views views) {
  const Capabilities& device = plan.device();
  const uint64_t count = element_count(task.shape);
  if (count == 0) return;
  const uint32_t size = size_of(task.type);
  const TileShape tile = choose_tile(plan, size, views[0].bytes);
  const auto [threads, vectors] = tile;
  const uint32_t tiles = index32(ceil_div(count, uint64_t{threads} * vectors * 16 / size));

  const View live = count_in(task, views);
  // A total that an inbox loses is worked out again from the input, which in place may be gone.
  const bool in_place = views[0] == views[1];
  const bool inboxes = tiles > 1 && !in_place && tiles < threads && run_at_once(device, tiles, tile) &&
                       plan.setting("scan.inboxes", device.nvidia ? 1 : 0, {0, 1}) != 0;
  const bool shares_slots = tiles > 1 && !inboxes;
  // NVIDIA's GPUs start workgroups in order. Elsewhere, tickets keep a workgroup from recounting tiles not yet begun.
  const uint64_t groups = inboxes ? tiles : plan.groups_for(tiles, live, vectors > 8 ? 1 : 1024 / threads);
  const bool use_tickets =
      shares_slots && plan.setting("scan.tickets", device.nvidia && groups == tiles ? 0 : 1, {0, 1}) != 0;
  const uint64_t slot_bytes = (inboxes ? tiles : ceil_div(tiles, threads - 1)) * threads * 2 * size;
  const View state = plan.scratch(slot_bytes + 4);
  if (shares_slots) plan.fill(state, 0);
  uint32_t patience = device.limited_loops ? 64 : 1024;
  // With inboxes, a total that is late was lost, or its tile has no room to start. Neither comes by waiting.
  if (inboxes) patience = plan.setting("scan.patience", 8 + 4 * vectors, {8, 16, 32, 64});
  plan.launch({"scan/tuned",
               task[option::op] == Op::sum ? sum_type(task.type) : task.type,
               {uint32_t(task[option::op]), threads, vectors}},
              groups, threads,
              {address(views[0]), address(views[1]), address(state.slice(0, slot_bytes)),
               address(state.slice(slot_bytes, 4)), counter(live),
               value(ScanParams{count, tiles, task[option::exclusive], use_tickets, inboxes, patience, 0, in_place})});
}

}  // namespace twinbench
