// One case of a comparison: every route and variant on the same data, checked and timed.
#pragma once

#include "harness/machine/machine.hpp"
#include "harness/measure/fit.hpp"
#include "harness/measure/timer.hpp"
#include "harness/measure/trial.hpp"
#include "twinbench/error.hpp"

namespace twinbench {

struct Contest {
  const Algorithm* algorithm = nullptr;
  Task task;
  Input input;
  Subject subject;
  std::vector<Contender> contenders;
  std::string variant;  ///< The last one asked for, which `vendor` and `cpu` are filed under.

  /// The contender's row, with nothing measured yet.
  [[nodiscard]] Result blank_row(const Contender& contender) const;
};

struct BenchOptions {
  TimingOptions timing;
  std::function<Tuning(const Algorithm&, const Contender&, const Task&)> tuning;
  bool control = false;
  bool breakdown = false;
  std::string machine_flags;  ///< What a command that reproduces a mismatch needs beyond the case itself.
  /// Above this many bytes of operands, a check is dear: only the one after timing is made.
  uint64_t two_checks_bytes = uint64_t{256} << 20;
};

class Bench {
 public:
  Bench(const Machine& machine, BenchOptions options);

  /// The contest's rows, ratios and twins. What goes wrong with a contender ends in its row; Ctrl-C throws
  /// `Interrupted`.
  Results run(const Contest& contest);

  /// The machine, with the timing settings, and with the floors and ceilings once a contest has been timed.
  [[nodiscard]] const MachineInfo& machine_info() const { return info_; }
  /// The kinds of failure that rows have met.
  [[nodiscard]] bool met(Failure failure) const { return met_.at(size_t(failure)); }
  /// Whether every device can still run a kernel. A lost device or a sticky CUDA error lasts until the process ends.
  [[nodiscard]] bool devices_respond() const;

 private:
  class Run;
  void calibrate();

  const Machine& machine_;
  BenchOptions options_;
  Timer timer_;
  MachineInfo info_;
  Room room_;
  std::map<const Device*, Workspace> workspaces_;  ///< Kept from contest to contest, since allocation is slow.
  std::array<bool, 4> met_{};
};

}  // namespace twinbench
