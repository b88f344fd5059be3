// The search for launch settings. It is the same for both APIs, and so is its budget.
#pragma once

#include <limits>

#include "harness/base/progress.hpp"
#include "harness/measure/fit.hpp"
#include "harness/measure/measurement.hpp"

namespace twinbench {

struct Candidate {
  Tuning settings;  ///< Those that differ from the defaults.
  Plan plan;
  double median_us = std::numeric_limits<double>::infinity();  ///< Infinite if it is wrong.
  std::string fault;                                           ///< The mismatch report, if it is wrong.
  std::optional<Timing> timing;
};

/// Checks and times candidates side by side. Each that is right gets its time, and the others get their fault.
using MeasureCandidates = std::function<void(std::span<Candidate>)>;

/// Best first: it measures the defaults, then again and again the untried neighbours of the fastest candidate that has
/// any, until `budget` candidates are measured or none is left. Neighbours differ in one setting. Settings that
/// `plan` refuses as `unsupported` cost nothing. The defaults come first in the result.
std::vector<Candidate> search_settings(const std::function<Plan(const Tuning&)>& plan, const MeasureCandidates& measure,
                                       size_t budget);

struct SearchResult {
  std::vector<Candidate> candidates;
  Tuning settings;  ///< Empty unless some candidate is right, and clearly faster than the defaults in a last round.
  double default_us = 0;
  double tuned_us = 0;

  [[nodiscard]] bool defaults_right() const { return candidates.at(0).fault.empty(); }
};

/// Searches on a device. Each candidate is checked before and after it is timed. If the defaults are wrong, nothing is
/// chosen.
SearchResult tune_variant(Device& device, Timer& timer, const Trial& trial, const Variant& variant, size_t budget,
                          const Progress& progress = {});

}  // namespace twinbench
