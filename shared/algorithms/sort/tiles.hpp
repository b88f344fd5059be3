// The tiles of a radix pass, and how its workgroups share them.
#pragma once

#include "params/sort.h"
#include "twinbench/algorithm.hpp"

namespace twinbench {

struct PassTile {
  uint32_t threads;
  uint32_t items;
  uint32_t grain;  ///< Keys that fill whole sectors; 1 where nothing is held back.

  /// Whether two workgroups share a multiprocessor.
  [[nodiscard]] bool is_narrow() const { return threads <= SORT_SMALL_THREADS && grain == 1; }
};

PassTile choose_pass_tile(PlanBuilder& plan, const Task& task);

/// The passes that take one launch each.
struct Relays {
  uint32_t items = 0;  ///< Keys for each thread; 0 if there are no relays.
  uint32_t groups = 0;
  uint32_t ledger_rows = 0;
  bool choosy = false;  ///< Whether only the passes over crowded digits are relays.
};

Relays choose_relays(PlanBuilder& plan, const Task& task);

/// Deals the tiles out to the workgroups.
SortParams share_out(PlanBuilder& plan, const Task& task, const PassTile& tile);

}  // namespace twinbench
