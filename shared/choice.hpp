// How the executors find, in a plan, the branches between which a count in device memory chooses.
#pragma once

#include <span>

#include "twinbench/plan.hpp"

namespace twinbench {

/// Neighbouring steps that run for the same counts.
struct Branch {
  CountRange range;
  std::span<const Step> steps;
};

/// Neighbouring branches, of which one runs at most.
struct Choice {
  std::vector<Branch> branches;
  std::span<const Step> steps;  ///< Of them all.
};

/// The choice that `steps` start with. It has no branches if their first runs for any count.
Choice choice_at(std::span<const Step> steps);

/// Throws `unsupported` for a step that no executor can put in a branch.
const Dispatch& dispatch_of(const Step& step);

}  // namespace twinbench
