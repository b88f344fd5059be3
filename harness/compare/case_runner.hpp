// One case of a comparison, from its plans to its rows and ratios.
#pragma once

#include "harness/compare/compare.hpp"
#include "harness/measure/fit.hpp"
#include "harness/measure/saved_tuning.hpp"

namespace twinbench {

struct CompareCase {
  const Algorithm* algorithm = nullptr;
  Task task;
  Input input;
  Subject subject;
  std::vector<Contender> contenders;
  std::string variant;  ///< The last one asked for, which `vendor` and `cpu` are filed under.

  /// The contender's row, with nothing measured yet.
  [[nodiscard]] Result blank_row(const Contender& contender) const;
};

/// Holds what the cases of one comparison share: the timer, its calibration and the device memory.
class CaseRunner {
 public:
  /// All of the arguments must outlive it.
  CaseRunner(const CompareRequest& request, const Machine& machine, SavedTuning& saved, const Progress& progress);

  /// The case's rows, ratios and twins. What goes wrong with a contender ends in its row, and the kind of error in
  /// `failures`. Ctrl-C throws `Interrupted`.
  Results run(const CompareCase& one, std::set<Failure>& failures);

  /// The machine and the request, with the floors and ceilings once a case has been timed.
  [[nodiscard]] MachineInfo conditions() const;

 private:
  class Steps;

  const CompareRequest& request_;
  const Machine& machine_;
  SavedTuning& saved_;
  const Progress& progress_;
  Timer timer_;
  MachineInfo conditions_;
  Room room_;
  Workspaces workspaces_;
};

}  // namespace twinbench
