// What became faster, slower or wrong between two runs.
#pragma once

#include "harness/results/results.hpp"

namespace twinbench {

struct Change {
  const Result* before = nullptr;
  const Result* after = nullptr;
  std::optional<Ratio> ratio;  ///< The new time over the old. Absent if it is the status that changed.
  bool regression = false;
};

/// It points into the two results.
struct Changes {
  std::vector<Change> changed;  ///< The worst first.
  size_t steady = 0;            ///< Within the noise, or without a time in either.
  size_t unsure = 0;            ///< With too few samples to tell.
  std::vector<const Result*> dropped;
  std::vector<const Result*> added;

  [[nodiscard]] size_t compared() const { return changed.size() + steady + unsure; }
};

/// A regression is a row that stopped passing, or that is clearly slower and by more than `threshold`, a fraction.
/// The reference's rows are left out.
Changes find_changes(const Results& before, const Results& after, double threshold);

/// A sentence for each thing that differs between the runs and would move their times.
std::vector<std::string> changed_conditions(const MachineInfo& before, const MachineInfo& after);

}  // namespace twinbench
