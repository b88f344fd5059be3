// What became faster, slower or wrong between two runs.
#pragma once

#include "harness/results/results.hpp"

namespace twinbench {

struct Change {
  /// From the worst.
  enum class Kind {
    broken,      ///< The new row failed or faulted, or no longer runs.
    regression,  ///< Slower by more than the threshold.
    slower,
    unsteady,  ///< The time moved, but by no more than the two runs differ in other ways.
    faster,
    status,  ///< Any other change of status.
  };
  Kind kind = Kind::status;
  const Result* before = nullptr;  ///< Null for a broken row that is new.
  const Result* after = nullptr;
  std::optional<Ratio> ratio;  ///< The new time over the old.
};

/// It points into the two results.
struct Changes {
  std::vector<Change> changed;  ///< The worst first.
  size_t compared = 0;          ///< The rows that both runs have.
  size_t steady = 0;            ///< Within the noise, or without a time in either.
  size_t unsure = 0;            ///< With too few samples to tell.
  std::vector<const Result*> missing;
  std::vector<const Result*> added;

  [[nodiscard]] size_t count(Change::Kind kind) const;
};

/// `threshold` is a fraction. The reference's rows are left out.
Changes find_changes(const Results& before, const Results& after, double threshold);

/// Whether both runs name one commit, with no local changes, and the same compilers and flags.
bool same_build(const MachineInfo& before, const MachineInfo& after);
/// A sentence for each thing that differs between the runs and would move their times.
std::vector<std::string> changed_conditions(const MachineInfo& before, const MachineInfo& after);

}  // namespace twinbench
