// A study's table: times, and ratios with their intervals, for each case or as geometric means over groups of them.
#pragma once

#include <array>

#include "harness/report/platforms.hpp"
#include "harness/report/table.hpp"

namespace twinbench::report {

class Study {
 public:
  /// With no `group_by`, a row for each case and variant. Otherwise one for each GPU and each value of those keys.
  Study(std::span<const Results> runs, const std::vector<std::string>& group_by);

  /// A plain value in each cell, for CSV and JSON.
  [[nodiscard]] Table data() const;
  /// For people. What all rows have in common is in the title instead.
  [[nodiscard]] Table reading() const;

 private:
  /// As in `compared_routes`.
  static constexpr size_t ratio_count = 3;
  struct Row {
    std::vector<std::string> keys;
    std::string label;
    std::string library;
    std::array<std::vector<double>, 3> times_us;  ///< CUDA's, Vulkan's and the library's: one for each case.
    std::array<std::vector<Ratio>, ratio_count> ratios;
    size_t cases = 0;
    std::set<std::string> caveats;
  };
  static void add_case(Row& row, const CaseRun& one, const std::string& variant);

  bool is_grouped_;
  std::vector<std::string> keys_;
  std::vector<Row> rows_;
};

/// The interval covers the cases' own uncertainties, taken as independent, and not the choice of cases.
Ratio geometric_mean(std::span<const Ratio> ratios);

/// How a run was measured, in one paragraph.
std::string method_paragraph(const Results& run);

}  // namespace twinbench::report
