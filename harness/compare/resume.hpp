// Going on from the results of a run that was cut short.
#pragma once

#include "harness/compare/bench.hpp"

namespace twinbench {

/// Whether rows that were measured under the one can stand beside rows that were measured under the other.
bool same_conditions(const MachineInfo& earlier, const MachineInfo& now);
/// Refuses, as a usage error that names `path` and the difference, rows that this run's could not stand beside.
void require_same_conditions(const MachineInfo& earlier, const MachineInfo& now, const std::string& path);

/// The contests that `earlier` has not finished. Those that ended in an error come last, lest they end this run too.
std::vector<Contest> unfinished(std::vector<Contest> contests, const Results& earlier, const BenchOptions& options,
                                bool with_cpu);

/// Adds one contest's results, in place of any earlier ones of the same contenders.
void merge(Results& all, const Results& contest);

}  // namespace twinbench
