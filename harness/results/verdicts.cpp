#include "harness/results/verdicts.hpp"

#include <algorithm>

#include "harness/base/text.hpp"

namespace twinbench::port {

std::string_view verdict_name(Verdict verdict) {
  return std::array{"correct", "agree", "none", "differ", "wrong"}.at(size_t(verdict));
}

std::string Fault::headline() const {
  return (!side ? "Vulkan against CUDA: " : side == Api::cuda ? "CUDA: " : "Vulkan: ") + summary;
}

Verdict Judgement::verdict() const {
  if (std::ranges::any_of(faults, [](const Fault& fault) { return fault.side.has_value(); })) return Verdict::wrong;
  if (failed()) return Verdict::differ;
  return !unjudged.empty() || !obstacles.empty() ? Verdict::none : only_each_other ? Verdict::agree : Verdict::correct;
}

std::string Judgement::why_no_verdict() const {
  if (!obstacles.empty()) return join(obstacles, "; ");
  return "only one side ran, and there is no 'expect' or 'against' for " + join(unjudged, ", ");
}

bool SizeReport::failed() const {
  // A sweep's failure counts even if a race hides when that size is run again.
  return (sweep && !sweep->smallest_failure.empty()) || (judgement && judgement->failed()) || after_timing;
}

}  // namespace twinbench::port
