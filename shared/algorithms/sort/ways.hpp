// The launches of a sort whose keys choose between several ways, on the device.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "params/sort.h"
#include "twinbench/plan_builder.hpp"

namespace twinbench {

/// Collects the launches in lanes, of which at most one has work to do. The lanes then run abreast, and so share their
/// barriers.
class Ways {
 public:
  /// With `gates`, Vulkan skips the launches of the ways that the survey closes.
  Ways(PlanBuilder& plan, bool gates);

  [[nodiscard]] View gates() const { return gates_; }
  /// Those of one way that no launch has taken yet.
  View& gates_of(uint32_t way) { return unused_.at(way); }

  void begin_lane();
  /// Appends to the lane. `add_steps` is called later, and must add at least one.
  void add(uint32_t way, std::function<void()> add_steps);
  /// The same, for steps that overlap those before.
  void add_beside(uint32_t way, std::function<void()> add_steps);
  void plan_abreast();

 private:
  struct Entry {
    uint32_t way;
    std::function<void()> add_steps;
  };

  PlanBuilder& plan_;
  View gates_;
  std::array<View, WAYS> unused_{};
  std::vector<std::vector<Entry>> ranks_;  ///< What follows each barrier.
  size_t lane_length_ = 0;
};

}  // namespace twinbench
