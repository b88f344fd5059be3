// The host's part in common/look_back, by which scan and unique need only one launch.
#pragma once

#include "params/look_back.h"
#include "twinbench/algorithm.hpp"

namespace twinbench {

struct LookBack {
  View slots;
  View launches;  ///< Each tile's count of them, and then the next ticket.
  LookBackParams params;
};

/// Takes the memory for totals of `total_bytes` each, and plans the launch that clears it, if one is needed. There may
/// be fewer `groups` than `tiles` where the `count` is on the device.
LookBack plan_look_back(PlanBuilder& plan, uint32_t tiles, uint64_t groups, uint32_t threads, uint32_t total_bytes,
                        uint64_t tile_bytes, View count);

}  // namespace twinbench
