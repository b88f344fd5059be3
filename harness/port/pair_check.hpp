// A pair at one choice of sizes, run on each side and judged.
#pragma once

#include "harness/port/answers.hpp"
#include "harness/port/diagnosis.hpp"
#include "harness/port/side.hpp"
#include "harness/results/verdicts.hpp"

namespace twinbench::port {

/// What all checks of a pair share.
struct RunContext {
  std::array<Device*, 2> devices{};  ///< Null for a side that does not run.
  Watchdog* watchdog = nullptr;
  ArrayFiles* files = nullptr;
  uint64_t seed = 1;
  std::array<bool, 2> has_findings{};  ///< The simulator has said what is wrong with the side, so one run will do.
  std::array<bool, 2> sampled{};       ///< Only some of the side's workgroups run. For `judge_once`.
};

class PairCheck {
 public:
  /// Makes the data and the answers, and loads each side that has a program and a device. Refuses, before it allocates,
  /// sizes that do not fit.
  PairCheck(const RunContext& context, SizedPair sized, Programs programs, const Dataset& dataset = {});
  PairCheck(PairCheck&&) = delete;

  /// Runs each side three times: twice alike to expose races, and once over other poison.
  Judgement judge();
  /// In place of `judge`, where the simulator has looked for races and unwritten memory. Runs each side once.
  Judgement judge_once();
  /// In place of `judge`, for a trial of a pair that has passed as `stated`. Runs each side once, and judges `outputs`.
  Judgement judge_trial(const PairCheck& stated, const std::vector<size_t>& outputs);
  /// For a pair of several launches that failed: runs them one by one, and names the first that goes wrong.
  void find_step_at_fault(Judgement& judgement);
  /// Judges, against its first run, what a side left when it ran as it is timed.
  void judge_after_timing(size_t side, const Snapshot& snapshot, Judgement& judgement) const;

  /// A side that runs, with its first results.
  struct SideRuns {
    std::unique_ptr<Side> side;
    Snapshot first;
    Contents outputs;
    std::vector<Indices> unwritten;  ///< For each buffer.
    std::vector<size_t> changed;     ///< The slots whose first contents it overwrites.
  };
  /// Each is empty, or is among the judgement's obstacles. A trial may dispel the first two.
  struct Doubts {
    std::string untested;
    std::string rounding;
    std::string device;
  };
  /// The first output that is wrong on a side, or, with no side, that differs between the two.
  struct Mismatch {
    std::optional<Api> side;
    size_t buffer = 0;
    Indices elements;
  };
  /// Null if there is none, or if its elements have no fixed places in memory.
  [[nodiscard]] const Mismatch* mismatch_of(std::optional<Api> side) const;
  [[nodiscard]] const Dataset& dataset() const { return dataset_; }
  [[nodiscard]] const Doubts& doubts() const { return doubts_; }
  [[nodiscard]] const RunContext& context() const { return context_; }
  [[nodiscard]] const std::vector<SideRuns>& sides() const { return sides_; }
  [[nodiscard]] const SizedPair& sized() const { return sized_; }
  [[nodiscard]] const Programs& programs() const { return programs_; }
  [[nodiscard]] const Contents& contents() const { return contents_; }
  [[nodiscard]] const Answers& answers() const { return answers_; }
  /// How far the sides' outputs lie apart, if both were judged.
  [[nodiscard]] const std::optional<Difference>& twin_difference() const { return twin_difference_; }
  /// Each input read once, and each output written once.
  [[nodiscard]] uint64_t useful_bytes() const;

 private:
  struct Baseline {
    const Array& values;
    const Tolerance& tolerance;
    const SideRuns* runs;  ///< Null for an answer.
  };

  void run_first(SideRuns& runs, Judgement& judgement);
  /// Gives the elements that a sampled side did not reach their right values, so that only the others are judged.
  void complete_sample(SideRuns& runs, Judgement& judgement);
  /// Judges the outputs, once the sides have run.
  void conclude(Judgement& judgement);
  void run_thrice(SideRuns& runs, Judgement& judgement);
  [[nodiscard]] std::vector<Fault> damage(const SideRuns& runs, const Snapshot& snapshot) const;
  bool judge_repeat(const SideRuns& runs, const Snapshot& again, const Cause& cause, Judgement& judgement) const;
  void judge_output(size_t buffer, Judgement& judgement);
  [[nodiscard]] std::optional<Fault> mismatch(size_t buffer, const SideRuns& runs, const Array& values,
                                              const Baseline& baseline, bool final);
  [[nodiscard]] std::optional<Fault> divergence(const Launch& launch, const std::vector<Snapshot>& now);
  [[nodiscard]] Dim3 block_for(const SideRuns& runs, size_t buffer) const;
  /// The answer, or else the first of two sides' results, or null.
  [[nodiscard]] const Array* baseline_of(size_t buffer) const;

  /// Takes back the shader's faults if the device could not run it as written.
  void excuse_device_limits(Judgement& judgement);
  /// Empty if any of `outputs` could have shown a fault.
  [[nodiscard]] std::string why_untested(const std::vector<size_t>& outputs) const;

  std::optional<Fault> eased_mismatch(size_t buffer, const SideRuns& runs, const PairCheck& stated);
  /// The further error that a trial allows in each element; infinite for one that it does not judge.
  std::vector<Number> leeway(size_t buffer, const Array& baseline, const PairCheck& stated);
  const std::vector<Contents>& nudged_baselines();

  RunContext context_;
  Dataset dataset_;
  SizedPair sized_;
  Programs programs_;
  Contents contents_;
  Answers answers_;
  std::vector<SideRuns> sides_;
  std::optional<Difference> twin_difference_;
  std::set<std::pair<size_t, size_t>> wrong_outputs_;  ///< By side and buffer.
  std::vector<Mismatch> mismatches_;
  Doubts doubts_;
  std::vector<Contents> nudged_;
};

}  // namespace twinbench::port
