// The cases of one or many result files, arranged for a reader. It points into the results, which must outlive it.
#pragma once

#include <span>

#include "harness/results/cases.hpp"

namespace twinbench::report {

using Cases = std::vector<const CaseRun*>;

/// Cases that differ only in size, from the smallest.
struct Family {
  std::string label;  ///< "scan u32, op max"
  std::vector<CaseRun> sizes;

  /// The largest that one of the twins has a time for; null if none has.
  [[nodiscard]] const CaseRun* largest_timed() const;
};

/// The runs on one kind of GPU with one driver.
struct Platform {
  std::string gpu;
  std::map<std::string, std::string> drivers;  ///< By API.
  bool software = false;
  std::vector<const Results*> runs;
  std::vector<Family> families;

  /// "NVIDIA H100, driver 580.1"
  [[nodiscard]] std::string label() const;
  [[nodiscard]] Cases cases() const;
};

std::vector<Platform> group_by_platform(std::span<const Results> runs);

/// A sentence for each caveat of these runs, and for each side that did not run.
std::vector<std::string> warnings(const std::vector<const Results*>& runs);

}  // namespace twinbench::report
