// One contender's part in a contest: its plan, bound to the memory that it shares with the others on its device.
#pragma once

#include "harness/machine/machine.hpp"
#include "harness/measure/timer.hpp"
#include "harness/measure/trial.hpp"

namespace twinbench {

struct Entry {
  Contender contender;
  Result row;
  Plan plan;
  Workspace* workspace = nullptr;
  Memory memory;
  std::unique_ptr<Prepared> pack;  ///< Null, like `unpack`, unless the route keeps its data in textures.
  std::unique_ptr<Prepared> work;
  std::unique_ptr<Prepared> unpack;
  std::unique_ptr<Prepared> control;  ///< A second recording of `work`.
  std::optional<Timing> control_timing;

  [[nodiscard]] bool in_the_running() const { return row.status == Status::pass; }
  [[nodiscard]] Device& device() const { return *contender.device; }
  /// Takes it out of the running. A row that did not pass has no time.
  void retire(Status status, std::string reason);

  void prepare(Workspace& shared, bool with_control);
  /// Runs all stages over poisoned outputs and scratch.
  void run_fresh() const;
  /// Runs what was timed, as it was timed: over the scratch that its last run left, but into poisoned outputs.
  void replay(Timer& timer, const std::vector<Operand>& operands) const;
  /// Fills in the wall time, and each pass's time and each kernel's resources.
  void dissect(Timer& timer, Breakdown& breakdown) const;
};

}  // namespace twinbench
