// A trial is an instance with its right answer: the one judge of every route's and variant's results.
#pragma once

#include "harness/measure/workspace.hpp"
#include "harness/problems/problem.hpp"
#include "harness/results/results.hpp"

namespace twinbench {

struct OutputCheck {
  std::vector<Comparison> outputs;
  std::vector<std::string> damage;  ///< Guard regions and inputs that were written to.
  std::vector<Finding> findings;    ///< The simulator's.

  [[nodiscard]] bool passed() const;
  /// The elements that are right only because subnormals may be flushed.
  [[nodiscard]] uint64_t flushed() const;
  /// One line, for a result's `reason`. Empty if it passed.
  [[nodiscard]] std::string summary() const;
  /// Every fault in full, and then `command`, if any, as the way to reproduce them. Each line ends in a newline.
  [[nodiscard]] std::string report(const std::string& command = {}) const;
};

/// What a device made of a trial.
struct Outcome {
  Arrays outputs;  ///< Settled: cut to their true lengths.
  OutputCheck verdict;
};

class Trial {
 public:
  /// Works out the reference.
  Trial(const Problem& problem, Instance instance);
  Trial(const Problem& problem, const Task& task, Input input)
      : Trial(problem, generate_inputs(problem, task, input)) {}

  /// The host memory that a trial takes at its peak, while its caller holds two routes' outputs.
  static uint64_t host_bytes_needed(const std::vector<Operand>& operands);

  [[nodiscard]] const Problem& problem() const { return *problem_; }
  /// Plan this task, not the one that was passed in: the data may have completed it.
  [[nodiscard]] const Task& task() const { return instance_.task; }
  /// `plan` without the branches that this trial's count on the device leaves out.
  [[nodiscard]] Plan running(const Plan& plan) const { return plan.for_count(task().given(option::count).value_or(0)); }
  [[nodiscard]] const std::vector<Operand>& operands() const { return operands_; }
  [[nodiscard]] const Arrays& inputs() const { return instance_.inputs; }
  [[nodiscard]] const std::vector<Expected>& expected() const { return expected_; }
  [[nodiscard]] uint64_t useful_bytes() const { return useful_bytes_; }

  /// Settles `outputs` and compares them with the reference.
  [[nodiscard]] OutputCheck judge(Arrays& outputs, bool may_flush) const;
  /// The same, allowing the flushed subnormals that the API of `device` allows.
  [[nodiscard]] OutputCheck judge(Arrays& outputs, const Device& device) const;
  /// Downloads and judges what the last run left in `workspace`, and looks for damage.
  [[nodiscard]] Outcome inspect(const Workspace& workspace) const;
  /// CUB and cuBLAS have rules of their own for NaNs, -0 and subnormals. If `plan` calls one on such inputs, a mismatch
  /// is no fault, and this throws `unsupported` in place of `verdict`.
  void excuse_library(const Device& device, const Plan& plan, const OutputCheck& verdict) const;
  /// Arranges `workspace`, uploads, runs `plan` once, inspects, and excuses a library.
  [[nodiscard]] Outcome run(Workspace& workspace, const Plan& plan) const;
  [[nodiscard]] Outcome run(Device& device, const Plan& plan) const;

 private:
  const Problem* problem_;
  Instance instance_;
  std::vector<Expected> expected_;
  std::vector<Operand> operands_;
  uint64_t useful_bytes_ = 0;
};

}  // namespace twinbench
