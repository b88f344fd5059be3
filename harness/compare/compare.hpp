// `compare`: every route and variant on the same data, checked and then timed side by side.
#pragma once

#include <set>

#include "harness/measure/measurement.hpp"
#include "harness/measure/request.hpp"

namespace twinbench {

struct CompareRequest : CaseRequest {
  TimingOptions timing;
  MeasureOptions measuring;

  /// Gives the rows of earlier runs to go on from, if there are any for these conditions. `resumed_file` names them.
  std::function<std::optional<Results>(const MachineInfo&)> resume = [](const MachineInfo&) { return std::nullopt; };
  std::string resumed_file;
  /// Hears each case's rows as it finishes, and all results so far.
  std::function<void(const Results& rows, const Results& all)> on_case = [](const Results&, const Results&) {};
};

struct CompareReport : WorkReport {
  Results results;
  size_t cases_run = 0;        ///< By this call, and not by a run that it resumed.
  std::set<Failure> failures;  ///< The kinds of error that rows met.
};

/// By default it compares the `tuned` variants of the core algorithms, at sizes that suit the device.
/// Throws an `Error` if it cannot begin. Whatever stops it later, it returns the rows that have finished.
CompareReport compare_routes(const CompareRequest& request, const Progress& progress = {},
                             const Backends& backends = built_backends());

}  // namespace twinbench
