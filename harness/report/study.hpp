// The rows of one or many result files, arranged for a reader. It points into the results, which must outlive it.
#pragma once

#include <span>

#include "harness/results/results.hpp"

namespace twinbench::report {

/// What one run measured for one subject. Times are only ever compared within one of these.
struct Measured {
  const MachineInfo* machine = nullptr;
  Subject subject;
  std::string conditions;  ///< Whatever sets it apart from another run of the subject: ", L2 warm", ", run 2".
  bool repeat = false;     ///< An earlier run has the same subject under the same conditions.
  std::vector<const Result*> rows;
  std::vector<const RatioResult*> ratios;
  std::vector<const TwinResult*> twins;
  std::vector<std::string> variants;  ///< Of the twins, from the plainest; or, if neither ran, of the first row.

  [[nodiscard]] std::string label() const { return subject.label() + conditions; }
  [[nodiscard]] double elements() const;
  /// The variant that stands for the subject.
  [[nodiscard]] const std::string& top() const { return variants.back(); }
  /// Null if there is none. The routes that have no variants answer to any.
  [[nodiscard]] const Result* row(std::string_view route, std::string_view variant) const;
  /// The same, but null unless it has a time.
  [[nodiscard]] const Result* timed(std::string_view route, std::string_view variant) const;
  [[nodiscard]] const Ratio* ratio(std::string_view variant, std::string_view over, std::string_view under) const;
  /// The time of the vendor's library; or else of a copy of as many bytes, in the API that copies faster; or else 0.
  [[nodiscard]] double baseline_us() const;
};

/// Subjects that differ only in size, from the smallest.
struct Family {
  std::string label;  ///< "scan u32, op max"
  std::vector<Measured> sizes;

  /// The largest that one of the twins has a time for; null if none has.
  [[nodiscard]] const Measured* largest_timed() const;
};

/// The runs on one kind of GPU with one driver.
struct Platform {
  std::string gpu;
  std::map<std::string, std::string> drivers;  ///< By API.
  bool software = false;
  std::vector<const Results*> runs;
  std::vector<Family> families;

  /// "NVIDIA H100, driver 580.1"
  [[nodiscard]] std::string label() const;
  [[nodiscard]] std::vector<const Measured*> all() const;
};

std::vector<Platform> arrange(std::span<const Results> runs);

}  // namespace twinbench::report
