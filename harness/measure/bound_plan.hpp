// A plan that is prepared over a workspace, in the stages that are timed apart.
#pragma once

#include "harness/measure/timer.hpp"
#include "harness/measure/workspace.hpp"

namespace twinbench {

/// Other plans may share the workspace, which must outlive it.
struct BoundPlan {
  BoundPlan(Workspace& shared, const Plan& whole);

  [[nodiscard]] Device& device() const { return workspace->device(); }
  /// Runs all stages over poisoned outputs and scratch, in a way that shows any stray write in the guards.
  void run_fresh() const;
  /// Runs what was timed, as it was timed: over the scratch that its last run left, but into poisoned outputs.
  void replay(Timer& timer) const;

  Workspace* workspace;
  const Plan* plan;
  Memory memory;
  std::unique_ptr<Prepared> pack;  ///< Null, like `unpack`, unless the route keeps its data in textures.
  std::unique_ptr<Prepared> work;
  std::unique_ptr<Prepared> unpack;
};

/// Compiles the plans' distinct kernels on all cores. Errors are left for `Device::prepare` to throw.
void compile_in_parallel(const std::vector<std::pair<Device*, const Plan*>>& plans);

}  // namespace twinbench
