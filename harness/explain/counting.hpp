// Counting a side's work by source line, on the simulator.
#pragma once

#include "harness/results/explanation.hpp"
#include "simulator/device.hpp"

namespace twinbench::explain {

struct CountedLaunch {
  uint64_t groups = 0;
  std::function<void()> run;
};

/// Adds the launches' counts to the explanation. With `may_sample`, a large grid is sampled, and its counts scaled up.
void count_launches(sim::SimulatedDevice& simulator, const std::vector<CountedLaunch>& launches, bool may_sample,
                    SideProfile& side, Explanation& explanation);

inline uint64_t groups_of(const Dispatch& dispatch) {
  return uint64_t{dispatch.grid[0]} * dispatch.grid[1] * dispatch.grid[2];
}

}  // namespace twinbench::explain
