// The rows, ratios and twins of a run, gathered by case. It points into the results, which must outlive it.
#pragma once

#include "harness/results/results.hpp"

namespace twinbench {

/// What one run measured for one subject. Times are only ever compared within one of these.
struct CaseRun {
  const MachineInfo* machine = nullptr;
  bool complete = true;  ///< Of the run.
  Subject subject;
  std::string conditions;  ///< Whatever sets it apart from another run of the subject: ", L2 warm", ", run 2".
  bool repeat = false;     ///< An earlier run has the same subject under the same conditions.
  std::vector<const Result*> rows;
  std::vector<const RatioResult*> ratios;
  std::vector<const TwinResult*> twins;
  std::vector<std::string> variants;  ///< Of the twins, from the plainest; or, if neither ran, of the first row.

  [[nodiscard]] std::string label() const { return subject.label() + conditions; }
  [[nodiscard]] double elements() const;
  /// The variant that stands for the case.
  [[nodiscard]] const std::string& main_variant() const { return variants.back(); }

  /// Null if there is none. The routes that have no variants answer to any.
  [[nodiscard]] const Result* row(std::string_view route, std::string_view variant = {}) const;
  /// The same, but null unless it has a time.
  [[nodiscard]] const Result* timed(std::string_view route, std::string_view variant = {}) const;
  [[nodiscard]] const RatioResult* ratio(std::string_view variant, std::string_view over, std::string_view under) const;
  [[nodiscard]] const TwinResult* twin(std::string_view variant) const;
  /// The time of the vendor's library; or else of a copy of as many bytes, in the API that copies faster; or else 0.
  [[nodiscard]] double baseline_us() const;

  /// Of a row's time. Null has none.
  [[nodiscard]] Caveats caveats(const Result* row) const;
  /// Of a ratio: those of both its rows, and its own.
  [[nodiscard]] Caveats caveats(const RatioResult* ratio) const;
  /// Of a row's time, and the launch cost of any ratio that has it as its numerator.
  [[nodiscard]] Caveats caveats_with_ratios(const Result* row) const;
  /// Of everything in the case.
  [[nodiscard]] Caveats caveats() const;
  /// Whether the gap between the two APIs' empty kernels could alone explain a clear difference.
  [[nodiscard]] bool is_launch_cost(const RatioResult& ratio) const;
};

/// In the order of their first rows.
std::vector<CaseRun> split_into_cases(const Results& run);
Caveats caveats_of(const Results& run);

}  // namespace twinbench
