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

/// What the cases of one comparison share.
struct CompareContext {
  const CompareRequest& request;
  const Progress& progress;
  SavedTuning saved;
  const Machine machine;
  Timer timer{request.timing, machine.l2_bytes()};
  MachineInfo conditions = machine.describe();  ///< It gains the floors and ceilings once a case has been timed.
  Room room = shared_room(machine.devices(), timer);
  Workspaces workspaces;
};

/// The case's rows, ratios and twins. What goes wrong with a contender ends in its row, and the kind of error in
/// `failures`. Ctrl-C throws `Interrupted`.
Results run_case(CompareContext& context, const CompareCase& one, std::set<Failure>& failures);

}  // namespace twinbench
