// `check`: correctness only, over each problem's table of cases, chosen sizes, or a soak.
#pragma once

#include "harness/check/conformance.hpp"

namespace twinbench {

struct CheckRequest : CaseRequest {
  /// A soak: this many runs on changing data, at changing sizes up to the one in `sizes`.
  std::optional<uint64_t> repeat;

  /// Hears each row as it is made. `report` is all of a failure or an error, and is empty for any other row.
  std::function<void(const Result& row, const std::string& report)> on_row = [](const Result&, const std::string&) {};
  /// Hears an algorithm's tallies as it finishes, one for each contender.
  std::function<void(const Algorithm&, const std::vector<Tally>&)> on_algorithm = [](const auto&, const auto&) {};
};

struct CheckReport : WorkReport {
  Results results;
  Tally total;
};

/// By default it checks every variant and type of every algorithm; a soak takes `tuned` and the problem's own type.
/// Throws an `Error` if it cannot begin. Whatever stops it later, it returns the rows that have finished.
CheckReport check_routes(const CheckRequest& request, const Progress& progress = {},
                         const Backends& backends = built_backends());

}  // namespace twinbench
