// Images and CUDA's module variables have storage of their own, which stands in for a plan's view. Both back ends copy
// between the two on one schedule, so that they are timed alike.
#pragma once

#include "twinbench/plan.hpp"

namespace twinbench {

struct StandInUse {
  size_t stand_in = 0;  ///< The back end's number for it.
  View view;
  bool written = false;
};

struct StandInCopy {
  size_t stand_in = 0;
  View view;
  bool back = false;  ///< From the stand-in to the view.
};

/// Only the copies that one step forces on another lie between the steps. A host program would make those too. The
/// others are its set-up and its read-back, and are not timed.
struct CopySchedule {
  std::vector<StandInCopy> first;
  std::vector<std::vector<StandInCopy>> before;  ///< For each step.
  std::vector<StandInCopy> last;
};

/// `uses` has a list for each step of `plan`.
CopySchedule schedule_copies(const Plan& plan, const std::vector<std::vector<StandInUse>>& uses);

}  // namespace twinbench
