// Going on from the results of a run that was cut short.
#pragma once

#include "harness/compare/case_runner.hpp"

namespace twinbench {

/// Whether rows that were measured under the one can stand beside rows that were measured under the other.
bool same_conditions(const MachineInfo& earlier, const MachineInfo& now);
/// Refuses, as a usage error that names `path` and the difference, rows that this run's could not stand beside.
void require_same_conditions(const MachineInfo& earlier, const MachineInfo& now, const std::string& path);

/// The cases that `earlier` has not finished. Those that ended in an error come last, lest they end this run too.
std::vector<CompareCase> unfinished(std::vector<CompareCase> cases, const Results& earlier,
                                    const MeasureOptions& options, bool with_cpu);

/// Adds one case's results, in place of any earlier ones of the same contenders.
void merge(Results& all, const Results& rows);

}  // namespace twinbench
