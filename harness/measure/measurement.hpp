// The whole protocol, for several plans of one trial: guard, run, check, time side by side, and check again.
#pragma once

#include "harness/measure/timer.hpp"
#include "harness/measure/trial.hpp"
#include "harness/results/results.hpp"
#include "twinbench/error.hpp"

namespace twinbench {

/// One plan, and what measuring it found.
struct MeasuredPlan {
  Device* device = nullptr;
  Plan plan;

  Result row;                      ///< Its status and figures. A plan whose row does not pass takes no further part.
  std::optional<Failure> failure;  ///< The kind of error that stopped it, if one did.
  OutputCheck verdict;             ///< Of its last check.
  std::optional<Timing> control;   ///< Of a second recording of the same plan.
  std::vector<Plan> rivals;        ///< Other ways to do the job. Each is timed first, and the fastest becomes `plan`.

  [[nodiscard]] bool active() const { return row.status == Status::pass; }
  /// Gives the row a status other than `pass`, and takes its times away.
  void stop(Status status, std::string reason);
};

/// Those of `plans` that are active; with a `device`, only those on it.
std::vector<MeasuredPlan*> active_plans(std::span<MeasuredPlan> plans, const Device* device = nullptr);

/// Does `work` on behalf of some plans. If it throws an `Error`, that stops them all.
void attempt(const std::vector<MeasuredPlan*>& affected, const std::function<void()>& work);
/// Attempts `work` for each active plan in turn. Ctrl-C throws `Interrupted`.
void for_each_active(std::span<MeasuredPlan> plans, const std::function<void(MeasuredPlan&)>& work);

struct MeasureOptions {
  bool control = false;    ///< Also times each plan against itself.
  bool breakdown = false;  ///< Also times compiling, the transfers and each pass.
  /// Above this many bytes of operands, a check is dear: only the one after timing is made.
  uint64_t two_checks_bytes = uint64_t{256} << 20;
};

struct MeasureObserver {
  /// "compiling", "timing" and so on.
  std::function<void(std::string_view)> on_step = [](std::string_view) {};
  /// The outputs of each plan whose timed run was right, in the order of the plans. It may keep them.
  std::function<void(MeasuredPlan&, Arrays)> on_outputs = [](MeasuredPlan&, const Arrays&) {};
};

/// Measures the active plans. Those on one device share its workspace. What goes wrong with a plan ends in its row;
/// Ctrl-C throws `Interrupted`.
void measure_plans(const Trial& trial, std::span<MeasuredPlan> plans, Workspaces& workspaces, Timer& timer,
                   const MeasureOptions& options = {}, const MeasureObserver& observer = {});

}  // namespace twinbench
